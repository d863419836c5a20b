//! Which inputs may be null, or the same memory as something else, in a real call.

use std::collections::BTreeSet;
use std::sync::Arc;

use keq_explore::{ObjectId, Origin, Watch};
use keq_ir::{Extent, Mutability, Type, TypeKind, Visibility};

use crate::bind::{innermost, shares_callers};
use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::{Case, Harness, Region};
use crate::name::Name;
use crate::{Cause, Checked, Refusal, Role, obstacle};

/// One end of a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharer {
    /// By its index among the candidate's.
    Parameter(usize),
    /// A mutable global that both sides have.
    Global(Both<ObjectId>),
}

/// Pairs whose overlap a run could notice, the lesser first.
pub type Conflicts = BTreeSet<[Sharer; 2]>;

impl Context<'_> {
    /// Whether the context is about a user's pair. A lemma covers only the calls that meet its own
    /// terms, and one program's obligations say what they assume.
    pub(crate) fn covers_real_calls(&self) -> bool {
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
    pub(crate) fn sharers(&self) -> Vec<usize> {
        let mut all = self.raw_pointers();
        all.extend(self.pointers_that(|own, ty| own.reach.is_none() && ty.is_shared_reference()));
        all
    }

    /// Whether the parameter is a reference to memory that nothing may write during the call.
    pub(crate) fn is_frozen(&self, index: usize) -> bool {
        let own = &self.sides.candidate.parameters[index];
        matches!(&own.ty.kind, TypeKind::Pointer(it)
            if own.reach.is_none() && it.is_shared_reference() && !it.writable)
    }

    /// The candidate's parameters and then its bound globals, with their types.
    pub(crate) fn named_inputs(&self) -> impl Iterator<Item = (&String, &Arc<Type>)> {
        let side = self.sides.candidate;
        let globals = side.globals.iter().map(|it| (&it.name, &it.ty));
        (side.parameters.iter().map(|it| (&it.name, &it.ty))).chain(globals)
    }

    /// The parameters whose types promise nothing of their memory.
    pub fn raw_pointers(&self) -> Vec<usize> {
        self.pointers_that(|own, ty| own.reach.is_some() || ty.extent == Extent::Arbitrary)
    }

    /// Whether the reference's callers call the candidate, and so are bound by none of its types.
    pub(crate) fn is_exported(&self) -> bool {
        shares_callers(self.sides) && self.binding.forwarded.is_none()
    }

    fn callers_may_pass_null(&self, parameter: &str) -> bool {
        let abi = (self.sides.reference.callers.abi.as_ref()).filter(|_| self.is_exported());
        let mut members = (self.binding.arguments.iter()).filter(|it| it.name == parameter);
        members.any(|it| abi.is_some_and(|abi| !abi.non_null.contains(&it.partner)))
    }

    /// The parameters that may be null, although the memory that is made for them is not optional.
    pub fn nullable_pointers(&self) -> Vec<usize> {
        let is_allowed = |name: &String| self.callers_may_pass_null(name);
        self.pointers_that(|own, ty| match own.reach {
            Some(_) => ty.optional || !ty.is_non_null || is_allowed(&own.name),
            None if ty.extent == Extent::Arbitrary => !ty.optional,
            None => ty.extent == Extent::One && !ty.optional && is_allowed(&own.name),
        })
    }

    /// Whether code that is bound by none of the candidate's types makes the values that it gets.
    fn is_set_by_others(&self, harness: &Harness) -> bool {
        let mut globals = harness.globals.iter().zip(&self.sides.candidate.globals);
        let is_open =
            |id| matches!(self.world.global(id), Ok(Some((it, _))) if it.visibility.is_open());
        self.covers_real_calls()
            && (self.is_exported()
                || globals
                    .any(|(ids, own)| crate::bind::has_pointers(&own.ty) && is_open(ids.candidate)))
    }

    /// The callbacks, and the references within arguments and globals, that such code may have left null.
    pub(crate) fn nullable_within(&self, harness: &Harness) -> Vec<String> {
        let parameters = &self.sides.candidate.parameters;
        let is_inner = |it: &&Region| {
            it.is_single && !it.is_optional && parameters.iter().all(|own| own.name != it.name)
        };
        let regions = harness
            .regions
            .iter()
            .filter(|_| self.is_set_by_others(harness));
        let is_open = |name: &&String| {
            let is_parameter = parameters.iter().any(|own| own.name == **name);
            self.is_set_by_others(harness) && (!is_parameter || self.callers_may_pass_null(name))
        };
        let references = regions.filter(is_inner).map(|it| &it.name);
        (references.chain(harness.non_null_callbacks.iter().filter(is_open)))
            .cloned()
            .collect()
    }

    /// The parameters to whose memory an external function may have had a pointer before the call.
    pub(crate) fn lendable_pointers(&self, whole: &Case) -> Vec<usize> {
        let mut all = self.sharers();
        all.retain(|&index| {
            let parameter = &self.binding.parameters.candidate[index];
            !self.is_frozen(index)
                && !self.binding.is_constant_in_reference(parameter)
                && !whole.is_exclusive(index)
        });
        all
    }

    /// The conflicts since the epoch began. The error is one that no case can cover.
    pub(crate) fn conflicts_since(
        &self,
        epoch: usize,
        whole: &Case,
        harness: &Harness,
    ) -> (Conflicts, Checked) {
        let (world, mut all, mut rest) = (&self.world, Conflicts::new(), Ok(()));
        for [first, second] in world.conflicts_since(epoch) {
            let found = match [first, second].map(|id| world.watch_of(id)) {
                [Some(one), Some(other)] => self.between(whole, [first, second], [one, other]),
                [Some(input), None] => self.with_global(whole, harness, [first, second], &input),
                [None, Some(input)] => self.with_global(whole, harness, [second, first], &input),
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
        // A struct's own buffer is apart from its fields of other types.
        let is_own = one.is_inner != other.is_inner && one.parameters == other.parameters;
        let are_related = [[one, other], [other, one]].iter().any(|[part, whole]| {
            match part.is_inner && is_own {
                true => holds(&whole.element, &part.element),
                false => may_lie_in(part, &whole.element),
            }
        });
        match pairs.peek() {
            Some(_) if are_related => {
                let inner = if one.is_inner { one } else { other };
                Err(self.uncovered_overlap(ids, inner.parameters[0]))
            }
            _ => Ok(Conflicts::new()),
        }
    }

    /// The objects that stand for the global on both sides, if there are such.
    fn on_both_sides(&self, harness: &Harness, global: ObjectId) -> Option<Both<ObjectId>> {
        let world = &self.world;
        let is_it = |ids: &Both<ObjectId>| [ids.reference, ids.candidate].contains(&global);
        let errnos = Both::try_from_fn(|role| world.errno(role.program()).ok_or(())).ok();
        let twins = world.linked_twin(global).map(|twin| {
            match world.owns(Role::Reference.program(), global) {
                true => Both::new(global, twin),
                false => Both::new(twin, global),
            }
        });
        let errnos = errnos.filter(|ids| !ids.is_same());
        (harness.globals.iter().copied().chain(errnos).chain(twins)).find(is_it)
    }

    /// Whether a caller of the reference may have the global's address.
    fn is_addressable(&self, id: ObjectId) -> bool {
        let Ok(Some((global, _))) = self.world.global(id) else {
            return false;
        };
        let is_stream = ["stdin", "stdout", "stderr"].contains(&global.name.as_str());
        match global.visibility {
            _ if global.mutability == Mutability::Scratch => self.compares_errno(),
            Visibility::Imported => !is_stream,
            Visibility::Referenced => self.world.owns(Role::Reference.program(), id),
            other => other.is_open(),
        }
    }

    fn with_global(
        &self,
        whole: &Case,
        harness: &Harness,
        [id, global]: [ObjectId; 2],
        input: &Watch,
    ) -> Checked<Conflicts> {
        let ids = self.on_both_sides(harness, global);
        let ends = ids.unwrap_or(Both::twice(global));
        let Ok(Some((theirs, _))) = self.world.global(ends.reference) else {
            unreachable!("a run has used it")
        };
        let bound = harness.globals.iter().position(|&it| it == ends);
        let receivers = self.receivers(harness);
        // The reference's types say where its callers' pointers can lead.
        let may_lead_there = |&parameter: &usize| {
            let received = receivers
                .iter()
                .find(|it| it.0 == parameter && !input.is_inner);
            let element = received.map_or(&input.element, |it| &it.1.target);
            let input = Watch {
                element: element.clone(),
                ..input.clone()
            };
            let fits = element.size <= theirs.contents.values.len() as u64
                && element.align <= theirs.align;
            let count = self.sides.candidate.parameters.len();
            let is_own = bound.is_some_and(|index| count + index == parameter);
            let holds = match bound.map(|index| &self.sides.reference.globals[index].ty) {
                Some(ty) if is_own => holds(ty, element),
                Some(ty) => may_lie_in(&input, ty),
                None => theirs.mutability != Mutability::Scratch || element.size == theirs.align,
            };
            fits && holds && !whole.is_exclusive(parameter)
        };
        let mut parameters = input.parameters.clone();
        parameters.retain(may_lead_there);
        match (parameters.first(), ids.filter(|_| !input.is_inner)) {
            _ if !self.is_addressable(ends.reference) && !self.is_addressable(ends.candidate) => {
                Ok(Conflicts::new())
            }
            (Some(&first), None) => Err(self.uncovered_overlap([id, global], first)),
            _ => Ok((parameters.into_iter())
                .map(|it| [Sharer::Parameter(it), Sharer::Global(ends)])
                .collect()),
        }
    }

    /// A bound global that is linked with the reference's in another layout, or with another one.
    fn mislinked_global(&self, harness: &Harness) -> Option<&String> {
        let is_mislinked = |&index: &usize| {
            let ids = harness.globals[index];
            let Ok(globals) =
                Both::try_from_fn(|role| self.world.global(ids[role]).ok().flatten().ok_or(()))
            else {
                return false;
            };
            let (own, theirs) = (&globals.candidate.0, &globals.reference.0);
            let is_alike = globals.as_ref().map(|it| it.1.size).is_same()
                && self.binding.globals[index]
                    .link
                    .disparity(Name::Root(""))
                    .is_none();
            match own.visibility {
                Visibility::Imported => own.name != theirs.name || !is_alike,
                Visibility::Exported => own.name == theirs.name && !is_alike,
                _ => false,
            }
        };
        let index = (0..harness.globals.len())
            .find(is_mislinked)
            .filter(|_| self.covers_real_calls())?;
        Some(&self.sides.candidate.globals[index].name)
    }

    fn uncovered_overlap(&self, ids: [ObjectId; 2], parameter: usize) -> Refusal {
        let [one, other] = ids.map(|id| self.world.name(id));
        obstacle(
            Cause::Unsupported,
            format!(
                "`{one}` may be the memory of `{other}`, which a run could notice, and such calls are not covered"
            ),
            self.way_to_set_apart(parameter),
        )
    }

    pub fn way_to_set_apart(&self, input: usize) -> String {
        let (name, _) = self.named_inputs().nth(input).expect("it is an input");
        format!(
            "if nothing else leads to the memory of `{name}`, say {}",
            self.options.spelling.disjoint(name)
        )
    }

    /// What a proof of every arrangement still leaves open about where the inputs lie.
    pub(crate) fn check_places(&self, whole: &Case, harness: &Harness) -> Checked {
        let world = &self.world;
        let refuse =
            |headline: String, help: &str| Err(obstacle(Cause::Unsupported, headline, help));
        let is_shared = |watch: &Watch| watch.parameters.iter().any(|&it| !whole.is_exclusive(it));
        let is_open = |ids: &[ObjectId; 2]| {
            !self.is_alone()
                && ids
                    .iter()
                    .filter_map(|&id| world.watch_of(id))
                    .all(|it| is_shared(&it))
        };
        if let Some(ids) = world.open_identities().into_iter().find(is_open) {
            let [input, other] = ids.map(|id| world.name(id));
            let help = match ids.iter().find_map(|&id| world.watch_of(id)) {
                Some(watch) => self.way_to_set_apart(watch.parameters[0]),
                None => {
                    "pair a small adapter that passes each in turn, by an index or a flag".into()
                }
            };
            return refuse(
                format!(
                    "the code tests whether `{input}` is the memory of `{other}`, and calls in which it is are not covered"
                ),
                &help,
            );
        }
        let is_writable = |id| {
            matches!(
                world.origin(id),
                Origin::Given {
                    read_only: false,
                    ..
                }
            )
        };
        let may_be_lent = |(id, watch): &(ObjectId, Watch)| {
            watch.is_inner && is_writable(*id) && is_shared(watch) && world.has_let_others_in()
        };
        if let Some((id, watch)) = world.watches().into_iter().find(may_be_lent) {
            let headline = format!(
                "an external function may have a pointer to `{}`, and such calls are not covered",
                world.name(id)
            );
            return refuse(headline, &self.way_to_set_apart(watch.parameters[0]));
        }
        self.check_owned_cells(whole)?;
        if world.may_have_leaked_address() && !self.is_alone() {
            let headline =
                "a loop keeps an address as a number, which an external function may get";
            return refuse(headline.into(), "keep it as a pointer");
        }
        if let Some(name) = self.mislinked_global(harness) {
            let headline = format!(
                "other files know `{name}` by its symbol, and the sides do not give it the same one with the same layout"
            );
            return refuse(
                headline,
                "give it the reference's name, types and `#[repr(C)]`",
            );
        }
        if harness.is_partial && self.is_set_by_others(harness) {
            let headline = "other files may make the references within a sequence null";
            return refuse(headline.into(), "take them as `Option`s");
        }
        // The processor gets through a small misalignment, so only a look at the address shows it.
        let shows = |id| {
            world.alignment(id) > keq_ir::Fault::LARGEST_RECOVERABLE_ALIGNMENT
                || world.observed_base(id).is_some()
        };
        if let Some(id) = whole.overaligned().find(|&id| shows(id)) {
            let headline = format!(
                "callers pass `{}` as a `void *`, at any address, but a reference must be aligned",
                world.name(id)
            );
            return refuse(headline, "take it as a raw pointer");
        }
        Ok(())
    }
}

/// Whether the input may be a part of a `whole`. A pointer to bytes may lead anywhere.
fn may_lie_in(input: &Watch, whole: &Type) -> bool {
    innermost(&input.element).size <= 1 || holds(whole, &input.element)
}

/// Whether the aliasing rules let a `part` lie within a `whole`.
fn holds(whole: &Type, part: &Type) -> bool {
    let is_arena = innermost(whole).size == 1 && whole.size >= part.size;
    let (whole, part) = (innermost(whole), innermost(part));
    let is_number = |ty: &Type| !matches!(ty.kind, TypeKind::Float | TypeKind::Pointer(_));
    match &whole.kind {
        _ if is_arena => true,
        _ if whole.size < part.size => false,
        _ if whole.size == part.size && is_number(whole) == is_number(part) => true,
        TypeKind::Struct { fields, .. } => fields.iter().any(|it| holds(&it.ty, part)),
        TypeKind::Union { .. } | TypeKind::Variants { .. } => true,
        _ => false,
    }
}
