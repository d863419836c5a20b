//! What the reference's signature adds to the candidate's memory: how it is aligned, which pointers
//! are apart, and which lengths it is not told.

use std::collections::BTreeSet;

use keq_explore::ObjectId;
use keq_ir::{POINTER_BITS, PointerType, TypeKind};
use keq_solver::{Answer, Effort};
use keq_terms::{Reading, Term};

use crate::Checked;
use crate::bind::has_pointers;
use crate::context::Context;
use crate::inputs::{Case, Harness, Length};
use crate::place::Place;

impl Context<'_> {
    /// Each of the reference's parameters that may lead into one of the candidate's sharers'
    /// memory: that pointer, the parameter's type, and whether it is the same address.
    pub(crate) fn receivers(&self, harness: &Harness) -> Vec<(usize, &PointerType, bool)> {
        let (world, mut found) = (&self.world, Vec::new());
        let region_of = |index: usize| {
            let name = &self.sides.candidate.parameters[index].name;
            harness.regions.iter().position(|it| it.name == *name)
        };
        let raw = self.sharers().into_iter().filter(|&it| !self.is_frozen(it));
        let raw = Vec::from_iter(
            raw.filter_map(|index| Some((index, harness.views(region_of(index)?).0))),
        );
        let parameters = self.sides.reference.parameters.iter();
        for (parameter, &id) in parameters.zip(&harness.arguments.reference) {
            let TypeKind::Pointer(ty) = &parameter.ty.kind else {
                continue;
            };
            let object = self.object(&harness.memory.reference, id);
            let value =
                (Place::start(world, &object).plus(ty.address_at * 8)).read(world, POINTER_BITS);
            let targets = world.targets(value.provenance);
            for (index, ids) in &raw {
                if targets.iter().any(|&(_, id)| id == Some(ids.reference)) {
                    found.push((
                        *index,
                        ty,
                        ids.is_same() && world.as_word(value.bits) == Some(0),
                    ));
                }
            }
        }
        found
    }

    /// Completes the case of all inputs, from a first harness of it.
    pub(crate) fn add_passing(&self, case: &mut Case, harness: &Harness) -> Checked {
        let raw = self.raw_pointers();
        for (index, ty, is_same_address) in self.receivers(harness) {
            if is_same_address && raw.contains(&index) {
                let align = case.alignments.entry(index).or_insert(1);
                *align = ty.target.align.max(*align);
            }
            case.exclusive.extend(ty.is_restrict.then_some(index));
        }
        case.overaligned = self.overaligned(harness);
        let pointer = |name: &String| {
            let mut inputs = self.named_inputs();
            (inputs.position(|(own, ty)| own == name && has_pointers(ty))).ok_or_else(|| {
                let headline =
                    format!("`{name}` is said not to overlap, but is no input with a pointer");
                self.setup_error(headline, "name only pointers as disjoint")
            })
        };
        for names in &self.options.disjoint {
            let group: &Vec<_> = &names.iter().map(pointer).collect::<Checked<_>>()?;
            case.exclusive
                .extend(group.iter().filter(|_| group.len() == 1));
            for &one in group {
                let later = group.iter().filter(|&&other| other > one);
                case.apart.extend(later.map(|&other| [one, other]));
            }
        }
        case.open_ended = self.open_ended(harness);
        let lengths = harness.regions.iter().flat_map(|region| &region.length);
        case.given_lengths = lengths.filter_map(|length| length.given).collect();
        if !self.nullable_pointers().is_empty() {
            self.world.expect_null();
        }
        Ok(())
    }

    /// The memory behind each reference of an exported function for which callers pass a `void *`.
    fn overaligned(&self, harness: &Harness) -> Vec<ObjectId> {
        let (world, raw) = (&self.world, self.raw_pointers());
        let theirs = self.sides.reference.parameters.iter();
        let untyped = theirs.zip(&harness.arguments.reference).filter(|(it, _)| {
            self.is_exported()
                && self.covers_real_calls()
                && matches!(&it.ty.kind, TypeKind::Pointer(it) if it.target.kind == TypeKind::Void)
        });
        let objects = untyped.map(|(_, &id)| self.object(&harness.memory.reference, id));
        let is_reference = |&id: &ObjectId| {
            let is_its =
                |&index: &usize| self.sides.candidate.parameters[index].name == world.name(id);
            world.alignment(id) > 1 && !raw.iter().any(is_its)
        };
        (objects
            .flat_map(|it| it.contents.pointees(world))
            .filter(is_reference))
        .collect()
    }

    /// The sequences for which a call with more elements, and all else the same, is an input too.
    fn open_ended(&self, harness: &Harness) -> BTreeSet<String> {
        let free = harness.regions.iter().filter_map(|region| {
            let length = region.length.as_ref()?;
            (length.given.is_none() && region.text.is_none()).then_some((&region.name, length))
        });
        let mut free = Vec::from_iter(free);
        if !free.is_empty() {
            let told = self.told_to_reference(harness);
            free.retain(|(_, length)| {
                !told.contains(&length.key) && self.may_grow(harness, length)
            });
        }
        free.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// The variables in the reference's arguments, and in its memory that could hold a length.
    fn told_to_reference(&self, harness: &Harness) -> Vec<Term> {
        let world = &self.world;
        let holders = (harness.regions.iter().enumerate())
            .filter(|(_, region)| has_pointers(&region.element))
            .map(|(index, _)| harness.views(index).0.reference);
        let globals = harness.globals.iter().map(|ids| ids.reference);
        let copies = harness.copies.iter().map(|copy| copy.object);
        let roots = harness.arguments.reference.iter().copied();
        let bits = |id: ObjectId| {
            let object = self.object(&harness.memory.reference, id);
            let pieces =
                (object.contents).pieces(world, 0, world.as_word(object.size).unwrap_or(0));
            Vec::from_iter(
                pieces
                    .into_iter()
                    .map(|(at, size)| object.contents.read_at(world, at, size).bits),
            )
        };
        let all = roots.chain(holders).chain(globals).chain(copies);
        world.terms.leaves(&Vec::from_iter(all.flat_map(bits)))
    }

    /// Whether the preconditions neither fix the length, nor tie it to another input from above.
    fn may_grow(&self, harness: &Harness, length: &Length) -> bool {
        let (world, terms) = (&self.world, self.world.terms);
        if self.sides.map(|side| side.precondition.is_none()) == crate::both::Both::twice(true) {
            return true;
        }
        let longer = terms.variable(
            "#a longer length",
            terms.width(length.key),
            Reading::Unsigned,
        );
        let if_longer = |term| terms.substitute(&[term], &[(length.key, longer)])[0];
        let is_longer = terms.less(length.key, longer);
        let ties = terms.conjuncts(harness.assumed).into_iter();
        let (bounds, ties): (Vec<_>, Vec<_>) =
            ties.partition(|&it| terms.leaves(&[it]) == [length.key]);
        let has_room = [harness.assumed, is_longer, if_longer(terms.all(bounds))];
        let is_lost = [&has_room[..], &[terms.not(if_longer(terms.all(ties)))]].concat();
        matches!(
            world.solve(&has_room, Effort::Brief),
            Answer::Satisfiable(_)
        ) && matches!(world.solve(&is_lost, Effort::Brief), Answer::Unsatisfiable)
    }
}
