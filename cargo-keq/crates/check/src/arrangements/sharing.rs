//! Which inputs may be null, or the same memory as something else, in a real call.

use std::collections::BTreeSet;

use keq_explore::{ObjectId, Watch};
use keq_ir::{Extent, Type, TypeKind, Visibility, is_in_c_library};

use crate::bind::innermost;
use crate::both::Both;
use crate::context::{Checked, Context, Purpose, obstacle};
use crate::inputs::Case;
use crate::{Cause, Role, Verdict, abi};

/// One end of a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sharer {
    /// By its index among the candidate's.
    Parameter(usize),
    /// A mutable global that both sides have.
    Global(Both<ObjectId>),
}

/// Pairs whose overlap a run could notice, the lesser first.
pub(crate) type Conflicts = BTreeSet<[Sharer; 2]>;

impl Context<'_> {
    /// Whether the context is about a user's pair. A lemma covers only the calls that meet its own
    /// terms, and one program's obligations say what they assume.
    pub fn covers_real_calls(&self) -> bool {
        matches!(self.purpose, Purpose::Verdict | Purpose::Trial(None))
    }

    /// The candidate's pointer parameters that meet `test`.
    fn pointers_that(
        &self,
        test: impl Fn(&keq_ir::Parameter, &keq_ir::PointerType) -> bool,
    ) -> Vec<usize> {
        let parameters = self.sides.candidate.parameters.iter().enumerate();
        let found = parameters.filter(|(_, parameter)| {
            self.covers_real_calls()
                && matches!(&parameter.ty.kind, TypeKind::Pointer(it) if test(parameter, it))
        });
        found.map(|(index, _)| index).collect()
    }

    /// The parameters that may overlap each other.
    pub fn sharers(&self) -> Vec<usize> {
        let mut all = self.raw_pointers();
        all.extend(self.pointers_that(|own, ty| own.reach.is_none() && ty.is_shared_reference()));
        all
    }

    /// Whether the parameter is a reference to memory that nothing may write during the call.
    pub fn is_frozen(&self, index: usize) -> bool {
        let own = &self.sides.candidate.parameters[index];
        matches!(&own.ty.kind, TypeKind::Pointer(it)
            if own.reach.is_none() && it.is_shared_reference() && !it.writable)
    }

    pub fn may_write_through(&self, index: usize) -> bool {
        matches!(&self.sides.candidate.parameters[index].ty.kind, TypeKind::Pointer(it) if it.writable)
    }

    /// The parameters whose types promise nothing of their memory.
    pub fn raw_pointers(&self) -> Vec<usize> {
        self.pointers_that(|own, ty| own.reach.is_some() || ty.extent == Extent::Arbitrary)
    }

    /// Whether the reference's callers call the candidate, and so are bound by none of its types.
    pub fn is_exported(&self) -> bool {
        abi::is_shared(self.sides) && self.binding.forwarded.is_none()
    }

    /// The parameters that may be null, although the memory that is made for them is not optional.
    pub fn nullable_pointers(&self) -> Vec<usize> {
        let abi = (self.sides.reference.callers.abi.as_ref()).filter(|_| self.is_exported());
        let is_allowed = |name: &String| {
            let mut members = self.binding.arguments.iter().filter(|it| it.name == *name);
            members.any(|it| abi.is_some_and(|abi| !abi.non_null.contains(&it.partner)))
        };
        self.pointers_that(|own, ty| match own.reach {
            Some(_) => ty.optional || !ty.is_non_null || is_allowed(&own.name),
            None if ty.extent == Extent::Arbitrary => !ty.optional,
            None => ty.extent == Extent::One && !ty.optional && is_allowed(&own.name),
        })
    }

    /// The parameters to whose memory an external function may have had a pointer before the call.
    pub fn lendable_pointers(&self, whole: &Case) -> Vec<usize> {
        let mut all = self.sharers();
        all.retain(|&index| {
            let parameter = &self.binding.parameters.candidate[index];
            self.may_write_through(index)
                && !self.binding.is_constant_in_reference(parameter)
                && !whole.is_exclusive(index)
        });
        all
    }

    /// The conflicts that were noted since the last call. The error is one that no case can cover.
    pub fn take_conflicts(&self, whole: &Case) -> (Conflicts, Checked) {
        let (world, mut all, mut rest) = (&self.world, Conflicts::new(), Ok(()));
        for [first, second] in world.take_conflicts() {
            let found = match [first, second].map(|id| world.watch_of(id)) {
                [Some(one), Some(other)] => self.between(whole, [first, second], [one, other]),
                [Some(input), None] => self.with_global(whole, first, &input, second),
                [None, Some(input)] => self.with_global(whole, second, &input, first),
                [None, None] => unreachable!("one of the two is watched"),
            };
            match found {
                Ok(conflicts) => all.extend(conflicts),
                Err(verdict) => rest = Err(verdict),
            }
        }
        (all, rest)
    }

    fn between(&self, whole: &Case, ids: [ObjectId; 2], inputs: [Watch; 2]) -> Checked<Conflicts> {
        let [one, other] = &inputs;
        let pairs = (one.parameters.iter())
            .flat_map(|&a| other.parameters.iter().map(move |&b| [a.min(b), a.max(b)]));
        let mut pairs = pairs.filter(|&pair| !whole.keeps_apart(pair)).peekable();
        if !one.is_inner && !other.is_inner {
            let distinct = pairs.filter(|[a, b]| a != b);
            return Ok(distinct.map(|it| it.map(Sharer::Parameter)).collect());
        }
        let are_related =
            holds(&one.element, &other.element) || holds(&other.element, &one.element);
        match pairs.peek() {
            Some(_) if are_related => {
                let inner = if one.is_inner { one } else { other };
                Err(self.uncovered_overlap(ids, inner.parameters[0]))
            }
            _ => Ok(Conflicts::new()),
        }
    }

    fn with_global(
        &self,
        whole: &Case,
        id: ObjectId,
        input: &Watch,
        global: ObjectId,
    ) -> Checked<Conflicts> {
        let world = &self.world;
        let bound = self.bound_globals()?;
        let index = (bound.iter()).position(|it| [it.reference, it.candidate].contains(&global));
        let linked = world.linked_twin(global).map(|twin| {
            match world.owns(Role::Reference.program(), global) {
                true => Both::new(global, twin),
                false => Both::new(twin, global),
            }
        });
        let ids = index.map(|index| bound[index]).or(linked);
        // The candidate's own statics are new, so no caller of the reference has their addresses.
        let is_addressed = |id: ObjectId| {
            let Ok(Some((it, _))) = world.global(id) else {
                return false;
            };
            let is_known = match it.visibility {
                Visibility::Imported => !is_in_c_library(&it.name),
                Visibility::Referenced => world.owns(Role::Reference.program(), id),
                other => other.is_open(),
            };
            let element = &input.element;
            is_known && element.size <= it.contents.values.len() as u64 && element.align <= it.align
        };
        let may_hold = index.is_none_or(|index| {
            let ty = &self.sides.candidate.globals[index].ty;
            [ty, &input.element]
                .iter()
                .any(|it| innermost(it).size == 1)
                || holds(ty, &input.element)
        });
        let ends = ids.unwrap_or(Both::twice(global));
        let mut parameters = input.parameters.clone();
        parameters.retain(|&it| {
            may_hold
                && !whole.is_exclusive(it)
                && (is_addressed(ends.reference) || is_addressed(ends.candidate))
        });
        match (parameters.first(), ids.filter(|_| !input.is_inner)) {
            (Some(&first), None) => Err(self.uncovered_overlap([id, global], first)),
            _ => Ok((parameters.into_iter())
                .map(|it| [Sharer::Parameter(it), Sharer::Global(ends)])
                .collect()),
        }
    }

    fn uncovered_overlap(&self, ids: [ObjectId; 2], parameter: usize) -> Verdict {
        let [one, other] = ids.map(|id| self.world.name(id));
        obstacle(
            Cause::Unsupported,
            format!(
                "`{one}` may be the memory of `{other}`, which a run could notice, and such calls are not covered"
            ),
            &self.way_to_set_apart(parameter),
        )
    }

    pub fn way_to_set_apart(&self, parameter: usize) -> String {
        let name = &self.sides.candidate.parameters[parameter].name;
        format!("if nothing else leads to the memory of `{name}`, say `disjoint({name})`")
    }

    /// What a proof of every arrangement still leaves open about where the inputs lie.
    pub fn check_places(&self, whole: &Case) -> Checked {
        let world = &self.world;
        if let Some(objects) = world.open_identity().filter(|_| !self.is_alone()) {
            let [input, other] = objects.map(|id| world.name(id));
            return Err(obstacle(
                Cause::Unsupported,
                format!(
                    "the code tests whether `{input}` is the memory of `{other}`, and calls in which it is are not covered"
                ),
                "pair a small adapter that passes each in turn, by an index or a flag",
            ));
        }
        // The processor gets through a small misalignment, so only a look at the address shows it.
        let shows = |id| {
            world.alignment(id) > keq_ir::Fault::LARGEST_RECOVERABLE_ALIGNMENT
                || world.observed_base(id).is_some()
        };
        match whole.overaligned().find(|&id| shows(id)) {
            Some(id) => Err(obstacle(
                Cause::Unsupported,
                format!(
                    "callers pass `{}` as a `void *`, at any address, but a reference must be aligned",
                    world.name(id)
                ),
                "take it as a raw pointer",
            )),
            None => Ok(()),
        }
    }
}

/// Whether the aliasing rules let a `part` lie within a `whole`.
fn holds(whole: &Type, part: &Type) -> bool {
    let (whole, part) = (innermost(whole), innermost(part));
    let is_number = |ty: &Type| !matches!(ty.kind, TypeKind::Float | TypeKind::Pointer(_));
    match &whole.kind {
        _ if whole.size < part.size => false,
        _ if whole.size == part.size && is_number(whole) == is_number(part) => true,
        TypeKind::Struct { fields, .. } => fields.iter().any(|it| holds(&it.ty, part)),
        TypeKind::Union { .. } | TypeKind::Variants { .. } => true,
        _ => false,
    }
}
