//! Callbacks and their calls, as people write them.

use keq_claim::Role;
use keq_claim::bind::{Count, Link, Member};
use keq_claim::callback::parts_of;
use keq_claim::contained::Pointee;
use keq_claim::place::Place;
use keq_explore::{Argument, Call, Calls, Memory, Object, Path, Value};
use keq_ir::{Callback, POINTER_BITS, Type, TypeKind, mask};
use keq_terms::Term;

use crate::witness::render::{Renderer, View, quoted};

impl Renderer<'_, '_> {
    /// The input that has this address. Several may have one value, so its term goes first.
    pub(crate) fn callback_name(&self, role: Role, address: Term) -> String {
        let all = || self.harness.callbacks.iter();
        let value = self.number(address);
        let found = (all().find(|it| it.1[role] == address))
            .or_else(|| all().find(|it| self.number(it.1[role]) == value));
        match found {
            _ if value == 0 => "null".into(),
            Some((name, _)) => name.clone(),
            None => Callback::NAME.into(),
        }
    }

    /// Whose it is, if any's.
    pub(crate) fn user_data(&self, pointer: Value) -> String {
        let (world, mut all) = (&self.context.world, self.harness.callbacks.iter());
        let is_it =
            |own: Term| self.target(pointer) == (None, self.number(parts_of(world, own)[1]) as u64);
        match all.find(|it| self.number(it.1.candidate) != 0 && is_it(it.1.candidate)) {
            Some((name, _)) => format!("that of {name}"),
            None => self.address(pointer),
        }
    }

    /// The reference's function and user data for each callback, where its path depends on them.
    pub(crate) fn inspected_callbacks(&self, path: &Path) -> Vec<(String, String)> {
        let (context, terms) = (self.context, self.context.world.terms);
        let inspected = terms.leaves(&[path.distinction]);
        let each = self
            .harness
            .callbacks
            .iter()
            .filter_map(|(name, addresses)| {
                let mut own = terms.leaves(&[addresses.candidate]).into_iter();
                own.any(|it| terms.width(it) == Callback::IDENTITY_BITS && inspected.contains(&it))
                    .then_some(())?;
                let function = self.number(addresses.reference) & mask(Callback::IDENTITY_BITS);
                let data = self.address(Value::number(
                    parts_of(&context.world, addresses.candidate)[1],
                ));
                let links = context.binding.callbacks(context.sides.reference);
                let has_data = links
                    .iter()
                    .any(|it| it.0 == *name && it.1.context.is_some());
                let data = if has_data {
                    format!(" with the user data {data}")
                } else {
                    String::new()
                };
                let name = format!("{name} in {}", context.title(Role::Reference));
                Some((name, format!("function {function}{data}")))
            });
        each.collect()
    }

    /// The value of a callback's type that is here.
    pub(crate) fn callback(&self, place: Place, ty: &Callback, view: View) -> String {
        let value = place.read(&self.context.world, POINTER_BITS);
        let shown = match self.target(value) {
            (None, 0) => return if ty.optional { "None" } else { "null" }.into(),
            (None, _) if view == View::Input => Callback::NAME.into(),
            (None, address) => {
                let is_theirs =
                    |it: &(_, keq_claim::Both<Term>)| self.number(it.1.reference) == address.into();
                match self.harness.callbacks.iter().any(is_theirs) {
                    true => self.callback_name(Role::Reference, value.bits),
                    false => self.callback_name(Role::Candidate, value.bits),
                }
            }
            (Some(_), _) => "a function".into(),
        };
        match ty.optional {
            true => format!("Some({shown})"),
            false => shown,
        }
    }

    /// See [`CallReply::by_value`](keq_ir::CallReply::by_value).
    pub(crate) fn by_value(&self, role: Role, call: &Call) -> Vec<(usize, u64, u64)> {
        let Some((link, _)) = self.context.callee(role, call) else {
            return Vec::new();
        };
        let own = link
            .passed(role)
            .filter(|it| link.is_c(role) && link.pieces(role, it.0).is_none());
        own.map(|(field, index)| (index, field.ty.size, field.ty.align))
            .collect()
    }

    /// What a call goes to.
    pub(crate) fn callee(&self, role: Role, call: &Call) -> String {
        match self.context.callee(role, call) {
            Some((_, address)) => self.callback_name(role, address),
            None => call.name.to_string(),
        }
    }

    /// The arguments of a call of a callback, without its user data.
    pub(crate) fn callback_arguments(&self, role: Role, call: &Call) -> Option<Vec<String>> {
        let (context, world) = (self.context, &self.context.world);
        let (link, _) = context.callee(role, call)?;
        let record = context.passed_back(&link, role, call);
        let each = link.passed(role).filter_map(|(field, _)| {
            let member = link.member(role, field)?;
            let place = Place::start(world, &record).plus(field.bit_offset);
            Some(match (&member.link, link.element(member), &field.ty.kind) {
                (Link::Pointer(_), Some(own), _) => {
                    self.borrowed(role, member, own, &call.borrowed, place)
                }
                (_, _, TypeKind::Pointer(own)) => {
                    let target =
                        Pointee::of(world, &call.borrowed, place.read(world, POINTER_BITS));
                    format!(
                        "&{}",
                        self.value(&call.borrowed, target.place(), &own.target, View::Output)
                    )
                }
                _ => self.value(&call.borrowed, place, &field.ty, View::Output),
            })
        });
        Some(each.collect())
    }

    /// What the pointer that is here leads to. `own` is the candidate's type for an element.
    fn borrowed(
        &self,
        role: Role,
        member: &Member,
        own: &Type,
        memory: &Memory,
        place: Place,
    ) -> String {
        let (world, Link::Pointer(link)) = (&self.context.world, &member.link) else {
            return "?".into();
        };
        let address = place.read(world, POINTER_BITS);
        let target = Pointee::of(world, memory, address);
        let ty = if role == Role::Reference {
            &link.element
        } else {
            own
        };
        let rest = (self.number(target.object.size) as u64)
            .saturating_sub(self.number(address.bits) as u64);
        let count = match link.sides.candidate.count {
            Count::Fixed(count) => Some(count),
            _ => (place.count(world, &link.sides[role].count)).map(|it| self.number(it) as u64),
        };
        let held = count.unwrap_or(u64::MAX).min(rest / ty.size.max(1));
        let is_text = !link.is_slice && matches!(link.sides.candidate.count, Count::Stored { .. });
        match count {
            _ if link.sides.candidate.count == Count::Unknown
                || self.target(address).0.is_none() && (count != Some(0) || link.is_optional) =>
            {
                self.address(address)
            }
            Some(count) if held < count => format!("{count} elements, of which {held} exist"),
            Some(_) if is_text => quoted(&self.bytes(target.place(), held), false),
            None => self.c_string(target.place(), held),
            Some(1) if !link.is_slice => {
                format!("&{}", self.value(memory, target.place(), ty, View::Output))
            }
            Some(_) => self.list(memory, target.place(), ty, held, View::Output),
        }
    }

    /// What the reference's callbacks return and write, as further inputs.
    pub(crate) fn answers(&self, call: &Call, number: usize) -> Vec<(String, String)> {
        let (world, role) = (&self.context.world, Role::Reference);
        let Some((link, _)) = self.context.callee(role, call) else {
            return Vec::new();
        };
        let (name, mut all) = (
            format!("call {number} to {}", self.callee(role, call)),
            Vec::new(),
        );
        if let (Link::Scalar { sides, .. }, [result]) = (&link.result, &call.results[..]) {
            let shown = self.scalar(&sides.reference, Value::number(*result));
            all.push((format!("the result of {name}"), shown));
        }
        for (field, index) in link.passed(role) {
            let member = link.member(role, field);
            if let Some((member, Link::Pointer(pointer))) = member.map(|it| (it, &it.link))
                && let Argument::Borrowed {
                    length,
                    after: Some(after),
                    ..
                } = &call.arguments[index]
            {
                let (object, ty) = (Object::new(world, *length, after.clone()), &pointer.element);
                let (place, memory) = (Place::start(world, &object), &Memory::default());
                let shown = match pointer.sides.candidate.count {
                    Count::Fixed(1) => self.value(memory, place, ty, View::Input),
                    _ => self.list(
                        memory,
                        place,
                        ty,
                        self.number(*length) as u64 / ty.size.max(1),
                        View::Input,
                    ),
                };
                all.push((format!("{} after {name}", member.name), shown));
            }
        }
        all
    }

    /// Each of the calls that a run was `seen` to make, if it is of a callback.
    pub(crate) fn callback_text(
        &self,
        role: Role,
        [expected, seen]: [&Calls; 2],
        index: usize,
    ) -> Option<String> {
        let arguments = self.callback_arguments(role, seen.get(index)?)?;
        Some(format!(
            "{}({})",
            self.callee(role, expected.get(index)?),
            arguments.join(", ")
        ))
    }
}
