//! Noticing what a loop changes, and choosing how an invariant describes it.

use keq_claim::invariant::{Buffer, Choice, Position, Records, Related, Slot};
use keq_claim::{Both, Role};
use keq_explore::sameness::{objects_of, same_bytes};
use keq_explore::{Object, ObjectId, Origin, Provenance, Value};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::induction::learner::{Changing, Learner, QUESTION_PARTS};

/// An object that both sides change alike is one buffer from this size on, and not many cells.
const SMALLEST_SHARED_BUFFER: u64 = 65;
pub(super) const LARGEST_OBJECT_IN_CELLS: u64 = 512;

impl Learner<'_, '_> {
    /// Adds what differs between the entry and the arrival. `None` if that cannot be described.
    pub(super) fn notice_changes(&mut self, arrival: &Position) -> Option<bool> {
        let world = self.world();
        let size = |own: &Self| {
            (
                own.changing.len(),
                own.buffers.len(),
                own.changing
                    .iter()
                    .filter(|changing| changing.is_anything)
                    .count(),
            )
        };
        let before = size(self);
        let (entry, mut undescribed) = (self.entry.clone(), Vec::new());
        let pointers = |own: &Self| own.houses.iter().map(|it| it.pointers.len()).sum::<usize>();
        let followed = pointers(self);
        for role in self.moving() {
            let (first, now) = (entry.state(role)?, arrival.state(role)?);
            for (index, (first, now)) in first
                .variables(world)
                .into_iter()
                .zip(now.variables(world))
                .enumerate()
            {
                self.notice_value(
                    Slot::Variable(role, index),
                    [first.value, now.value],
                    arrival,
                );
            }
            for id in objects_of(first, now) {
                undescribed.extend(self.notice_object(role, id, arrival)?.then_some((role, id)));
            }
        }
        let is_revised = self.revise_prefixes(arrival);
        self.relate(undescribed, arrival);
        Some(is_revised || size(self) != before || pointers(self) != followed)
    }

    fn notice_value(&mut self, slot: Slot, [first, now]: [Value; 2], arrival: &Position) {
        let (world, terms) = (self.world(), self.world().terms);
        let is_anything = first.uninitialised != now.uninitialised
            && !self.has_same_gaps([first, now], arrival)
            || first.provenance != now.provenance
                && !self.follows_house(slot, [first, now], arrival);
        if let Some(known) = self.changing.iter_mut().find(|known| known.slot == slot) {
            if is_anything && !known.is_anything {
                known.is_anything = true;
                let variable = known.variable;
                self.guesses
                    .retain(|guess| !terms.leaves(&[guess.fact]).contains(&variable));
                self.probes
                    .retain(|probe| !terms.leaves(&[probe.offset]).contains(&variable));
            }
        } else if first != now {
            let [first, now] = [first, now].map(|it| world.decided(it, self.entry.condition));
            let step = terms
                .as_constant(terms.sub(now.bits, first.bits))
                .filter(|_| self.rounds == 1);
            let variable = self.scope.variable(world, slot, terms.width(first.bits));
            self.changing.push(Changing {
                slot,
                variable,
                first,
                step,
                is_anything,
            });
        }
    }

    fn buffer_of(&self, role: Role, id: ObjectId) -> Option<usize> {
        self.buffers.iter().position(|it| it.is_of(role, id))
    }

    fn has_cells(&self, role: Role, id: ObjectId) -> bool {
        let is_own = |slot| matches!(slot, Slot::Cell { role: own, object, .. } if (own, object) == (role, id));
        self.changing.iter().any(|it| is_own(it.slot))
    }

    pub(super) fn is_described(&self, role: Role, id: ObjectId) -> bool {
        self.buffer_of(role, id).is_some() || self.has_cells(role, id)
    }

    /// Says whether the object has changed and is yet to be described.
    fn notice_object(&mut self, role: Role, id: ObjectId, arrival: &Position) -> Option<bool> {
        let world = self.world();
        let (first, now) = (
            self.entry.object(world, role, id)?,
            arrival.object(world, role, id),
        );
        if let (true, Some(now)) = (self.is_house(id), &now) {
            let [size, life] = [[first.size, now.size], [first.is_live, now.is_live]];
            self.notice_value(Slot::Size(role, id), size.map(Value::number), arrival);
            self.notice_value(Slot::Life(role, id), life.map(Value::number), arrival);
            return Some(!self.is_described(role, id) && !first.contents.is_same(&now.contents));
        }
        let known = self.buffer_of(role, id);
        let Some(now) = now.filter(|now| now.is_live == first.is_live) else {
            if !matches!(
                known.map(|index| &self.buffers[index]),
                Some(Buffer::Forgotten {
                    may_be_dead: true,
                    ..
                })
            ) {
                self.changing.retain(|changing| !matches!(changing.slot, Slot::Cell { role: own, object, .. } if (own, object) == (role, id)) || changing.is_anything);
                self.buffers.push(Buffer::Forgotten {
                    role,
                    object: id,
                    may_be_dead: true,
                });
                known.map(|index| self.buffers.swap_remove(index));
            }
            return Some(false);
        };
        if known.is_some()
            || (first.contents.is_same(&now.contents) && first.is_written == now.is_written)
        {
            return Some(false);
        }
        let size = world.as_word(first.size);
        let is_small = size.is_some_and(|size| size < SMALLEST_SHARED_BUFFER);
        let buffer = if self.has_cells(role, id) || is_small {
            None
        } else if self.context.is_alone() {
            self.as_lone_buffer(role, id, &first)
        } else if let Some(records) = self.as_records(role, id) {
            Some(Buffer::Records(records))
        } else if self.harness.region(id).is_some_and(|it| it.spare.is_some()) {
            None
        } else {
            self.as_buffer(role, id, arrival)
        };
        match (buffer, size) {
            (Some(buffer), _) => self.buffers.push(buffer),
            (None, Some(size @ ..=LARGEST_OBJECT_IN_CELLS)) => {
                self.notice_cells(role, id, [&first, &now], size, arrival)
            }
            (None, _) => return Some(true),
        }
        Some(false)
    }

    /// The object as one whose values do not matter. A thorough search follows a small one's.
    fn as_lone_buffer(&self, role: Role, object: ObjectId, first: &Object) -> Option<Buffer> {
        let world = self.world();
        let is_small = matches!(world.as_word(first.size), Some(..=LARGEST_OBJECT_IN_CELLS));
        if is_small && self.plan.is_thorough {
            return None;
        }
        Some(
            match world.is_blank(first.contents.read_at(world, 0, 1))
                || first.contents.may_hold_pointers()
            {
                true => Buffer::Forgotten {
                    role,
                    object,
                    may_be_dead: false,
                },
                false => Buffer::Initialised(role, object, self.unit(object, first)),
            },
        )
    }

    /// The object as one of an input's two layouts, if both sides run the loop.
    fn as_records(&self, role: Role, id: ObjectId) -> Option<Records> {
        let harness = self.harness;
        let mut mirrors = harness.mirrors.iter();
        let mirror = mirrors.find(|it| harness.objects_of(it.region)[role] == id)?;
        let (ids, region) = (
            harness.objects_of(mirror.region),
            &harness.regions[mirror.region],
        );
        let is_free = |role| self.plan.ratio[role] > 0 && !self.is_described(role, ids[role]);
        let is_apt = !region.is_single && !mirror.elements.keeps_bytes();
        (is_apt && Role::BOTH.into_iter().all(is_free))
            .then(|| Records::new(ids, region.count, &mirror.elements))?
    }

    /// The size of the pieces that an object is best read in.
    fn unit(&self, id: ObjectId, object: &Object) -> u64 {
        let (known, residue) = self.world().terms.residue(object.size);
        let region = self.harness.region(id);
        let element = region.map_or(1, |region| region.element.align);
        element.min(1 << known.min(residue.trailing_zeros()).min(3))
    }

    /// The object as one that both sides change alike, or that one side fills as the other has.
    fn as_buffer(&self, role: Role, id: ObjectId, arrival: &Position) -> Option<Buffer> {
        let (world, terms) = (self.world(), self.world().terms);
        let other = role.other();
        let own = self.entry.object(world, role, id)?;
        let globals = self
            .harness
            .globals
            .iter()
            .filter(|ids| ids[role] == id)
            .map(|ids| ids[other]);
        let is_changed = |&(partner, first): &(ObjectId, &Object)| {
            let is_local = |id| !matches!(world.origin(id), Origin::Given { .. });
            let is_moved = arrival
                .object(world, other, partner)
                .is_some_and(|now| !now.contents.is_same(&first.contents));
            is_local(id)
                && is_local(partner)
                && is_moved
                && first.size == own.size
                && self.buffer_of(other, partner).is_none()
        };
        let locals = self
            .entry
            .memory(other)?
            .iter()
            .filter(is_changed)
            .map(|(partner, _)| partner);
        let is_input = matches!(world.origin(id), Origin::Given { .. });
        let partner = is_input
            .then_some(id)
            .into_iter()
            .chain(globals)
            .chain(locals)
            .next()?;
        let theirs = self.entry.object(world, other, partner)?;
        let whole = Related {
            ids: Both::from_fn(|own| if own == role { id } else { partner }),
            changes: self.plan.ratio.map(|laps| laps > 0),
            start: world.word(0),
            length: own.size,
            unit: self.unit(id, &own),
            may_have_gaps: false,
            has_nul: Both::twice(false),
            is_open_ended: false,
        };
        if self.plan.ratio[other] == 0 {
            let (start, length) = self.filled_range(id, own.size)?;
            return Some(Buffer::Related(Related {
                start,
                length,
                ..whole
            }));
        }
        let is_also_changed = arrival
            .object(world, other, partner)
            .is_some_and(|now| !now.contents.is_same(&theirs.contents));
        let is_alike = matches!(
            world.solve(
                &[
                    self.entry.condition,
                    terms.not(same_bytes(world, &own, &theirs))
                ],
                Effort::Within(world.share(QUESTION_PARTS))
            ),
            Answer::Unsatisfiable
        );
        let is_initialised = !world.is_blank(own.contents.read_at(world, 0, 1));
        let element = self
            .harness
            .region(id)
            .map_or(0, |region| region.element.size);
        let may_have_gaps = (0..element.min(LARGEST_OBJECT_IN_CELLS))
            .any(|at| own.contents.read_at(world, at, 1).uninitialised.is_some());
        (is_alike && is_initialised && (is_also_changed || world.as_word(own.size).is_none()))
            .then_some(Buffer::Related(Related {
                may_have_gaps,
                ..whole
            }))
    }

    /// The part of an object that a loop has passed over, judging by a counter or a pointer into it.
    fn filled_range(&self, id: ObjectId, size: Term) -> Option<(Term, Term)> {
        let (world, terms) = (self.world(), self.world().terms);
        let stride = self
            .harness
            .region(id)
            .map_or(1, |region| region.element.size);
        let counters = || {
            self.changing
                .iter()
                .filter(|changing| changing.step.is_some() && !changing.is_anything)
        };
        let is_rising = |changing: &&Changing| {
            changing
                .step
                .is_some_and(|step| keq_ir::signed(step, terms.width(changing.variable)) > 0)
        };
        let in_bytes = |changing: &Changing, bits| match changing.first.provenance {
            Provenance::None => terms.mul(
                terms.zero_extend(bits, keq_ir::POINTER_BITS),
                world.word(stride),
            ),
            _ => bits,
        };
        let is_number = |changing: &&Changing| {
            changing.first.provenance == Provenance::None
                && terms.width(changing.variable) <= keq_ir::POINTER_BITS
        };
        let pointer =
            counters().find(|changing| changing.first.provenance == Provenance::Object(id));
        let guide = pointer
            .or_else(|| counters().filter(is_number).find(is_rising))
            .or_else(|| counters().find(is_number))?;
        let (first, now) = (
            in_bytes(guide, guide.first.bits),
            in_bytes(guide, guide.variable),
        );
        Some(if is_rising(&guide) {
            (first, terms.sub(now, first))
        } else {
            (
                now,
                terms.sub(terms.select(terms.less(size, first), size, first), now),
            )
        })
    }

    /// Relates each enum that has changed in an input by its binding, since no guess says when a payload is
    /// there. Gives all that are related so.
    fn notice_choices(
        &mut self,
        role: Role,
        id: ObjectId,
        states: [&Object; 2],
        size: u64,
    ) -> Vec<Choice> {
        let (world, harness) = (self.world(), self.harness);
        let mut mirrors = harness
            .mirrors
            .iter()
            .filter(|_| self.moving().count() == 2);
        let mirror = mirrors.find(|it| {
            harness.objects_of(it.region)[role] == id && harness.regions[it.region].is_single
        });
        let mut all = mirror.map_or(Vec::new(), |it| {
            Choice::all(harness.objects_of(it.region), &it.elements)
        });
        for choice in &all {
            let differs = |at| {
                let [first, now] = states.map(|it| it.contents.read_at(world, at, 1));
                choice.covers(role, id, at) && first != now
            };
            let has_cell = |it: &Changing| matches!(it.slot, Slot::Cell { role, object, offset, .. } if choice.covers(role, object, offset));
            let own = Buffer::Choice(choice.clone());
            if (0..size).any(differs)
                && !self.buffers.contains(&own)
                && !self.changing.iter().any(has_cell)
            {
                self.buffers.push(own);
            }
        }
        all.retain(|it| self.buffers.contains(&Buffer::Choice(it.clone())));
        all
    }

    fn notice_cells(
        &mut self,
        role: Role,
        object: ObjectId,
        [first, now]: [&Object; 2],
        size: u64,
        arrival: &Position,
    ) {
        let world = self.world();
        let choices = self.notice_choices(role, object, [first, now], size);
        let own = |changing: &Changing| match changing.slot {
            Slot::Cell {
                role: own,
                object: id,
                offset,
                size,
            } if (own, id) == (role, object) => Some((offset, size)),
            _ => None,
        };
        let mut cells: Vec<_> = self.changing.iter().filter_map(own).collect();
        let known = cells.clone();
        let is_known = |at: u64| {
            known
                .iter()
                .any(|&(offset, size)| (offset..offset + size).contains(&at))
                || choices.iter().any(|it| it.covers(role, object, at))
        };
        for (offset, length) in now.contents.pieces(world, 0, size) {
            if (offset..offset + length).any(is_known) {
                cells.extend(
                    (offset..offset + length)
                        .filter(|&at| !is_known(at))
                        .map(|at| (at, 1)),
                );
            } else {
                cells.push((offset, length));
            }
        }
        for &(offset, size) in &cells {
            let [first, now] =
                [first, now].map(|state| state.contents.read_at(world, offset, size));
            self.notice_value(
                Slot::Cell {
                    role,
                    object,
                    offset,
                    size,
                },
                [first, now],
                arrival,
            );
        }
        // A write that changed nothing must still mark the object as written.
        if let (false, Some(&(offset, size))) = (
            self.changing.iter().any(|changing| own(changing).is_some()),
            cells.first(),
        ) {
            let (slot, first) = (
                Slot::Cell {
                    role,
                    object,
                    offset,
                    size,
                },
                first.contents.read_at(world, offset, size),
            );
            let variable = self.scope.variable(world, slot, size as u32 * 8);
            self.changing.push(Changing {
                slot,
                variable,
                first,
                step: None,
                is_anything: false,
            });
        }
    }

    /// Nothing else explains the failure, so a buffer may have gaps, or be better described by
    /// its cells.
    pub(super) fn give_up_a_buffer(&mut self, arrival: &Position) -> bool {
        let world = self.world();
        for index in 0..self.buffers.len() {
            if let Buffer::Initialised(role, object, _) = self.buffers[index] {
                self.buffers[index] = Buffer::Forgotten {
                    role,
                    object,
                    may_be_dead: false,
                };
                return true;
            }
            let ids = match self.buffers[index] {
                Buffer::Related(it)
                    if it.changes.is_same() && self.prefixes.iter().all(|ways| ways[0] != it) =>
                {
                    it.ids
                }
                _ => continue,
            };
            let objects = Both::try_from_fn(|role| {
                self.entry
                    .object(world, role, ids[role])
                    .zip(arrival.object(world, role, ids[role]))
                    .ok_or(())
            });
            if let Ok(objects) = objects
                && let Some(size @ ..=LARGEST_OBJECT_IN_CELLS) =
                    world.as_word(objects.reference.0.size)
            {
                self.buffers.remove(index);
                let known = self.changing.len();
                for role in Role::BOTH {
                    self.notice_cells(
                        role,
                        ids[role],
                        [&objects[role].0, &objects[role].1],
                        size,
                        arrival,
                    );
                }
                self.guess_from_entry(known, arrival);
                return true;
            }
        }
        false
    }
}
