//! The options that two signatures make evident.

use std::sync::Arc;

use keq_ir::{
    Expression, Extent, Measure, Parameter, PointerType, Reach, Side, Statuses, Type, TypeKind,
};

use crate::migrate::source::identifier;

/// Options for an attribute, and the candidate that they give.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// Each as it is written.
    pub options: Vec<String>,
    /// Its parameters are what the reference would get. It is good only for binding.
    pub side: Side,
    /// The reference, with the parameters of `out` apart.
    pub reference: Side,
}

impl Proposal {
    /// The ways to pair `candidate` with `reference`, the likeliest first. None need bind.
    /// The reference's code has `shown` its results, and a measure of each parameter.
    pub fn all(candidate: &Side, reference: &Side, shown: (&Statuses, &[Measure])) -> Vec<Self> {
        let results = Self::with_results(candidate, reference, shown).into_iter();
        let all = results.flat_map(|mut own| {
            let last = std::mem::take(&mut own.options);
            let mut all = own.with_parameters();
            all.iter_mut()
                .for_each(|it| it.options.extend_from_slice(&last));
            all
        });
        all.collect()
    }

    fn with_parameters(&self) -> Vec<Self> {
        let (candidate, reference) = (&self.side, &self.reference);
        let in_order = self.with_reaches();
        let by_name = in_order.clone().with_arguments(reference);
        let position = |side: &Side, name| side.parameters.iter().position(|it| it.name == name);
        let shared = candidate.parameters.iter();
        let is_in_order =
            (shared.filter_map(|it| position(reference, it.name.as_str()))).is_sorted();
        match is_in_order {
            true => [Some(in_order), by_name],
            false => [by_name, Some(in_order)],
        }
        .into_iter()
        .flatten()
        .collect()
    }

    /// The attribute, for a crate that knows the `keq` package by this name.
    pub fn attribute(&self, keq: &str, file: &str, function: &str) -> String {
        let mut arguments = vec![format!("{file:?}")];
        arguments.extend((function != self.side.name).then(|| format!("{function:?}")));
        arguments.extend_from_slice(&self.options);
        format!("#[{keq}::equivalent_to({})]", arguments.join(", "))
    }

    fn with_reaches(&self) -> Self {
        let (candidate, mut side) = (&self.side, self.side.clone());
        let (mut lengths, mut strings) = (Vec::new(), Vec::new());
        for (index, parameter) in side.parameters.iter_mut().enumerate() {
            parameter.reach = reach(&candidate.parameters, index);
            let name = identifier(&parameter.name);
            match &parameter.reach {
                Some(Reach::Elements(count)) => lengths.push(format!("{name} = {}", count.text)),
                Some(Reach::NulTerminated) => strings.push(name),
                Some(Reach::Fixed(count)) => lengths.push(format!("{name} = {count}")),
                None => {}
            }
        }
        let options = [("len", lengths), ("nul_terminated", strings)].into_iter();
        let options = options.filter(|(_, items)| !items.is_empty());
        let options = options.map(|(option, items)| format!("{option}({})", items.join(", ")));
        Self {
            options: options.collect(),
            side,
            reference: self.reference.clone(),
        }
    }

    /// With `c_args`, if each of the reference's parameters is one of the candidate's or a length.
    fn with_arguments(mut self, reference: &Side) -> Option<Self> {
        let (own, theirs) = (&self.side.parameters, &reference.parameters);
        let mut sources = Vec::from_iter(theirs.iter().map(|wanted| {
            own.iter()
                .find(|it| it.name.eq_ignore_ascii_case(&wanted.name))
        }));
        // What has no namesake is taken in order.
        let is_taken = |it: &&Parameter| sources.iter().flatten().any(|to| to.name == it.name);
        let mut rest = Vec::from_iter(own.iter().filter(|it| !is_taken(it))).into_iter();
        for (source, wanted) in sources.iter_mut().zip(theirs) {
            if source.is_none() && !is_length(wanted) {
                *source = Some(rest.next()?);
            }
        }
        if rest.next().is_some() {
            return None;
        }

        let (mut arguments, mut conditions) = (Vec::new(), Vec::new());
        for (index, wanted) in theirs.iter().enumerate() {
            if let Some(source) = sources[index] {
                arguments.push(source.clone());
                continue;
            }
            let measured = (0..theirs.len()).filter(|&at| length_of(theirs, at) == Some(index));
            let slices = measured.filter_map(|at| sources[at]).filter(|it| {
                let extent = pointer(it).filter(|it| !it.optional).map(|it| it.extent);
                matches!(extent, Some(Extent::Slice { .. } | Extent::Utf8 { .. }))
            });
            let mut lengths = slices.map(|it| format!("{}.len()", identifier(&it.name)));
            let length = lengths.next()?;
            conditions.extend(lengths.map(|other| format!("{other} == {length}")));
            if let (TypeKind::Integer { signed }, ..8) = (&wanted.ty.kind, wanted.ty.size) {
                let (sign, bits) = (if *signed { 'i' } else { 'u' }, wanted.ty.size * 8);
                conditions.push(format!("{length} <= {sign}{bits}::MAX as usize"));
            }
            arguments.push(Parameter {
                name: length,
                ty: usize_type(),
                reach: None,
            });
        }
        let texts = Vec::from_iter(arguments.iter().map(|it| identifier(&it.name)));
        self.options
            .push(format!("c_args = ({})", texts.join(", ")));
        if !conditions.is_empty() {
            self.options
                .push(format!("requires = {}", conditions.join(" && ")));
        }
        // `c_args` itself would pass a pointer to any type for one to any other.
        self.side.parameters = arguments;
        Some(self)
    }
}

fn reach(parameters: &[Parameter], index: usize) -> Option<Reach> {
    let own = &parameters[index];
    let pointer = pointer(own).filter(|it| it.extent == Extent::Unknown)?;
    if let Some(length) = length_of(parameters, index).map(|at| &parameters[at]) {
        return Some(Reach::Elements(Expression {
            entry: String::new(),
            text: identifier(&length.name),
            ty: length.ty.clone(),
        }));
    }
    match &pointer.target.kind {
        TypeKind::Struct { .. } | TypeKind::Array { .. } => Some(Reach::Fixed(1)),
        // `c_char`, which is an alias.
        _ if pointer.target.name == "i8" && !pointer.writable => Some(Reach::NulTerminated),
        _ => (pointer.writable && is_output(own) && pointer.target.size > 1)
            .then_some(Reach::Fixed(1)),
    }
}

/// An expression for the number of elements that the reference's code may write through the parameter `at`.
pub(super) fn room(
    candidate: &Side,
    reference: &Side,
    at: usize,
    measure: &Measure,
    is_text: bool,
) -> Option<String> {
    let theirs = &reference.parameters;
    let size = pointer(&theirs[at])?.target.size.max(1);
    if let Some(bytes) = measure.fixed.filter(|&it| it > 0) {
        return Some(bytes.div_ceil(size).to_string());
    }
    let namesake = |wanted: &Parameter| {
        (candidate.parameters.iter()).find(|it| it.name.eq_ignore_ascii_case(&wanted.name))
    };
    let is_slice = |it: &&Parameter| {
        pointer(it).is_some_and(|it| {
            !it.optional && matches!(it.extent, Extent::Slice { .. } | Extent::Utf8 { .. })
        })
    };
    let count = measure
        .counts
        .iter()
        .filter(|it| it.1 == size)
        .find_map(|&(count, _)| {
            if let Some(own) = namesake(&theirs[count]) {
                return Some(
                    identifier(&own.name)
                        + if own.ty.name == "usize" {
                            ""
                        } else {
                            " as usize"
                        },
                );
            }
            let measured =
                (0..theirs.len()).find(|&it| it != at && length_of(theirs, it) == Some(count))?;
            let slices = Vec::from_iter(candidate.parameters.iter().filter(is_slice));
            let only = <[_; 1]>::try_from(slices).ok().map(|[it]| it);
            let slice = namesake(&theirs[measured]).filter(is_slice).or(only)?;
            Some(format!("{}.len()", identifier(&slice.name)))
        })?;
    Some(count + if is_text { " + 1" } else { "" })
}

/// Which parameter counts the elements behind the pointer at `index`: the one that is named after
/// it, or else the nearest after it, or before it, with only pointers to the same type between.
fn length_of(parameters: &[Parameter], index: usize) -> Option<usize> {
    let own = pointer(&parameters[index])?;
    let is_for = |length: &Parameter, buffer: &Parameter| {
        let name = length.name.to_lowercase();
        let rest = name.strip_prefix(&buffer.name.to_lowercase());
        rest.is_some_and(|rest| LENGTHS.contains(&rest.trim_start_matches('_')))
    };
    let mut lengths = (0..parameters.len()).filter(|&at| is_length(&parameters[at]));
    if let Some(named) = lengths.find(|&at| is_for(&parameters[at], &parameters[index])) {
        return Some(named);
    }
    let is_alike = |at: &usize| {
        pointer(&parameters[*at]).is_some_and(|it| {
            (it.target.size, &it.target.kind) == (own.target.size, &own.target.kind)
        })
    };
    let is_free = |at: &usize| {
        let length = &parameters[*at];
        is_length(length) && !parameters.iter().any(|buffer| is_for(length, buffer))
    };
    let after = (index..parameters.len()).find(|at| !is_alike(at));
    let before = (0..index).rfind(|at| !is_alike(at));
    // One that follows other memory is that memory's.
    let before = before.filter(|&at| at == 0 || pointer(&parameters[at - 1]).is_none());
    after.filter(is_free).or(before.filter(is_free))
}

const LENGTHS: [&str; 10] = [
    "n", "len", "length", "count", "cnt", "num", "size", "sz", "nbytes", "nmemb",
];

fn is_length(parameter: &Parameter) -> bool {
    let name = parameter.name.to_lowercase();
    let is_word = |word| LENGTHS.contains(&word);
    matches!(parameter.ty.kind, TypeKind::Integer { .. })
        && (name.split('_').any(is_word) || name.ends_with("len") || name.ends_with("size"))
}

fn is_output(parameter: &Parameter) -> bool {
    (parameter.name.split('_')).any(|word| ["out", "result", "res", "ret"].contains(&word))
}

fn pointer(parameter: &Parameter) -> Option<&PointerType> {
    match &parameter.ty.kind {
        TypeKind::Pointer(pointer) => Some(pointer),
        _ => None,
    }
}

fn usize_type() -> Arc<Type> {
    Arc::new(Type::new(
        "usize",
        keq_ir::POINTER_BYTES,
        keq_ir::POINTER_BYTES,
        TypeKind::Integer { signed: false },
    ))
}
