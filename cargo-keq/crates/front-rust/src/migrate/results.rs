//! The `out` and `returns` that two results make likely.

use std::sync::Arc;

use keq_ir::{Expression, Extent, Measure, Optional, Output, Side, Statuses, Type, TypeKind};

use super::proposal::{Proposal, room};
use super::source::identifier;

/// So many of a reference's parameters are tried as outputs.
const MOST_POINTERS: usize = 6;

/// A result, as far as it tells success from failure.
struct Outcome {
    /// What it holds on success, or all of it.
    payload: Arc<Type>,
    wrapper: Wrapper,
}

#[derive(PartialEq)]
enum Wrapper {
    None,
    Option,
    /// With the type of its error.
    Result(Arc<Type>),
}

impl Outcome {
    fn of(ty: &Arc<Type>) -> Self {
        let held = |name: &str| {
            let TypeKind::Variants { variants, .. } = &ty.kind else {
                return None;
            };
            Some(
                variants
                    .iter()
                    .find(|it| it.name == name)?
                    .fields
                    .first()?
                    .ty
                    .clone(),
            )
        };
        let (payload, wrapper) = match (&ty.kind, ty.name.split('<').next()) {
            (TypeKind::Pointer(pointer), _) if pointer.optional => {
                let mut required = Type::clone(ty);
                let optional = false;
                required.kind = TypeKind::Pointer(keq_ir::PointerType {
                    optional,
                    ..pointer.clone()
                });
                (Some(required.into()), Some(Wrapper::Option))
            }
            (_, Some("Option")) => (held("Some"), Some(Wrapper::Option)),
            (_, Some("Result")) => (held("Ok"), held("Err").map(Wrapper::Result)),
            _ => (None, None),
        };
        let (payload, wrapper) = payload.zip(wrapper).unwrap_or((ty.clone(), Wrapper::None));
        Self { payload, wrapper }
    }

    /// The payload's elements if it is a tuple, each with how it is picked; or else the payload.
    fn parts(&self) -> Vec<(String, Arc<Type>)> {
        match &self.payload.kind {
            TypeKind::Void => Vec::new(),
            TypeKind::Struct { fields, .. } if self.payload.name.starts_with('(') => {
                Vec::from_iter(
                    fields
                        .iter()
                        .map(|it| (format!(".{}", it.name), it.ty.clone())),
                )
            }
            _ => vec![(String::new(), self.payload.clone())],
        }
    }

    /// The closure of `out` for a part.
    fn picker(&self, part: &str) -> Option<String> {
        (!part.is_empty()).then(|| match self.wrapper {
            Wrapper::None => format!("|r| Some(r{part})"),
            Wrapper::Option => format!("|r| r.as_ref().map(|r| r{part})"),
            Wrapper::Result(_) => format!("|r| r.as_ref().ok().map(|r| r{part})"),
        })
    }

    /// The closure of `returns`, if the reference's result is a status, or else this `part`.
    fn map(&self, part: Option<&str>, wanted: &Type, statuses: &Statuses) -> Option<String> {
        let is_ok = match self.wrapper {
            Wrapper::None => return part.map(|part| format!("|r| r{part}")),
            Wrapper::Option => "is_some",
            Wrapper::Result(_) => "is_ok",
        };
        let (TypeKind::Integer { signed } | TypeKind::Enum { signed, .. }) = wanted.kind else {
            let is_status = wanted.kind == TypeKind::Bool && part.is_none();
            return is_status.then(|| format!("|r| r.{is_ok}()"));
        };
        let integer = format!("{}{}", if signed { 'i' } else { 'u' }, wanted.size * 8);
        let mut failures = statuses.constants.clone();
        let success = match part {
            Some(part) if statuses.computes => format!("|v| v{part} as {integer}"),
            Some(_) => return None,
            None => {
                let is_usual = failures.first() < Some(&0) || self.wrapper != Wrapper::Option;
                let usual = failures.range(i128::from(!is_usual)..).next().copied();
                let success = statuses.after_writing.filter(|&it| it >= 0).or(usual)?;
                failures.remove(&success);
                if success == 1 && failures.iter().all(|&it| it == 0) {
                    return Some(format!("|r| r.{is_ok}()"));
                }
                format!("|_| {success}")
            }
        };
        // Beside a value, only what no value would be is a failure.
        if part.is_some() && failures.first() < Some(&0) {
            failures.retain(|&it| it < 0);
        }
        match (&Vec::from_iter(&failures)[..], &self.wrapper) {
            ([failure], _) => {
                let suffix = if i32::try_from(**failure).is_ok() {
                    ""
                } else {
                    &integer
                };
                Some(format!("|r| r.map_or({failure}{suffix}, {success})"))
            }
            ([_, ..], Wrapper::Result(error)) => {
                let TypeKind::Enum { values, .. } = &error.kind else {
                    return None;
                };
                let has = |code: &i128| values.iter().any(|it| it.1 == *code);
                (failures.iter().all(has))
                    .then(|| format!("|r| r.map_or_else(|e| e as {integer}, {success})"))
            }
            _ => None,
        }
    }
}

impl Proposal {
    /// The ways to hand `candidate`'s result to `reference`, the plainest first.
    pub(super) fn with_results(
        candidate: &Side,
        reference: &Side,
        (statuses, measures): (&Statuses, &[Measure]),
    ) -> Vec<Self> {
        let plain = Self {
            options: Vec::new(),
            side: candidate.clone(),
            reference: reference.clone(),
        };
        let (outcome, wanted) = (Outcome::of(&candidate.call.ty), &reference.call.ty);
        let (parts, mut all) = (outcome.parts(), vec![plain.clone()]);
        let is_void = wanted.kind == TypeKind::Void;
        // The reference may return the first part, and write the others.
        for returned in (0..=parts.len().min(1)).take(if is_void { 1 } else { 2 }) {
            let part = parts[..returned].first().map(|it| it.0.as_str());
            let map = outcome
                .map(part, wanted, statuses)
                .filter(|it| it != "|r| r");
            if map.is_none() && !is_void {
                continue;
            }
            for chosen in choices(reference, parts.len() - returned) {
                let mut own = plain.clone();
                own.add_outputs(&chosen, &parts[returned..], &outcome);
                own.add_map(map.as_deref().filter(|_| !is_void));
                all.push(own);
            }
        }
        for at in choices(reference, 1).into_iter().flatten() {
            all.extend(plain.with_buffer(at, &measures[at], &outcome, statuses));
        }
        if candidate.call.ty.kind == TypeKind::Bool
            && let [failure @ ..0, 0] = Vec::from_iter(statuses.constants.iter().copied())[..]
            && !statuses.computes
        {
            all[0].add_map(Some(&format!("|r| if r {{ 0 }} else {{ {failure} }}")));
        }
        all
    }

    /// With the parameter `at` as the buffer for a sequence, whose length the reference may return.
    fn with_buffer(
        &self,
        at: usize,
        measure: &Measure,
        outcome: &Outcome,
        statuses: &Statuses,
    ) -> Option<Self> {
        let is_text = match &outcome.payload.kind {
            TypeKind::Pointer(it) if matches!(it.extent, Extent::Slice { .. }) => false,
            TypeKind::Pointer(it)
                if matches!(
                    it.extent,
                    Extent::Utf8 { .. } | Extent::NulTerminated { .. }
                ) =>
            {
                true
            }
            _ => return None,
        };
        let (mut own, wanted) = (self.clone(), &self.reference.call.ty);
        let size = room(&self.side, &self.reference, at, measure, is_text)?;
        own.add_outputs(&[at], &outcome.parts(), outcome);
        let output = own.side.outputs.values.first_mut()?;
        output.text += &format!("[{size}]");
        output.capacity = Some(output.value.clone());
        own.options = vec![format!("out({})", output.text)];
        if wanted.kind != TypeKind::Void {
            let length = matches!(wanted.kind, TypeKind::Integer { .. }).then_some(".len()");
            let map = outcome.map(length.filter(|_| statuses.computes), wanted, statuses);
            own.add_map(Some(&map?));
        }
        Some(own)
    }

    fn add_outputs(&mut self, positions: &[usize], parts: &[(String, Arc<Type>)], of: &Outcome) {
        let mut texts = Vec::new();
        for (removed, (at, (part, ty))) in positions.iter().zip(parts).enumerate() {
            let parameter = self.reference.parameters.remove(at - removed);
            let mut text = identifier(&parameter.name);
            text.extend(of.picker(part).map(|it| format!(" = {it}")));
            self.reference.outputs.parameters.push(parameter);
            self.side.outputs.values.push(Output {
                text: text.clone(),
                capacity: None,
                value: Optional {
                    expression: self.side.call.clone(),
                    ty: ty.clone(),
                    presence_at: 0,
                },
            });
            texts.push(text);
        }
        (self.options).extend((!texts.is_empty()).then(|| format!("out({})", texts.join(", "))));
    }

    fn add_map(&mut self, map: Option<&str>) {
        self.options.extend(map.map(|it| format!("returns = {it}")));
        self.side.result_map = map.map(|text| Expression {
            entry: String::new(),
            text: text.to_owned(),
            ty: self.reference.call.ty.clone(),
        });
    }
}

/// Each choice of so many parameters through which the reference can write, the last ones first.
fn choices(reference: &Side, count: usize) -> Vec<Vec<usize>> {
    let is_writable = |&at: &usize| matches!(&reference.parameters[at].ty.kind, TypeKind::Pointer(it) if it.writable);
    let mut pointers = Vec::from_iter((0..reference.parameters.len()).filter(is_writable));
    pointers.drain(..pointers.len().saturating_sub(MOST_POINTERS));
    let sets = (0..1_u32 << pointers.len()).rev();
    let positions = |set: u32| {
        let own = pointers
            .iter()
            .enumerate()
            .filter(|(bit, _)| set >> bit & 1 == 1);
        own.map(|(_, &at)| at).collect()
    };
    (sets
        .filter(|set| set.count_ones() as usize == count)
        .map(positions))
    .collect()
}
