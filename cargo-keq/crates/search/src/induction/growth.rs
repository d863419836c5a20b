//! Blocks that a loop allocates or moves, and how much of two blocks is the same.

use keq_claim::invariant::{Buffer, House, Position, Related, Slot};
use keq_claim::{Both, Role};
use keq_explore::sameness::same_provenance;
use keq_explore::{ObjectId, Origin, Provenance, Value};
use keq_ir::{LARGEST_BLOCK, POINTER_BITS, POINTER_BYTES};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::induction::changes::LARGEST_OBJECT_IN_CELLS;
use crate::induction::learner::{Changing, Learner, QUESTION_PARTS, question_budget};

const MOST_HOUSES: usize = 6;
const USUAL_STRIDES: [u64; 5] = [1, 2, 4, 8, 16];

impl Learner<'_, '_> {
    pub(super) fn is_certain(&self, position: &Position, claim: Term) -> bool {
        let world = self.world();
        let effort = Effort::Within(question_budget(world, QUESTION_PARTS));
        let answer = world.solve(&[position.condition, world.terms.not(claim)], effort);
        matches!(answer, Answer::Unsatisfiable)
    }

    /// The side's slots that could hold a pointer.
    pub(super) fn words(&self, position: &Position, role: Role) -> Vec<Slot> {
        let (world, Some(state)) = (self.world(), position.state(role)) else {
            return Vec::new();
        };
        let cells = state.memory.iter().flat_map(|(object, own)| {
            let size = world
                .as_word(own.size)
                .filter(|&it| it <= LARGEST_OBJECT_IN_CELLS);
            let offsets = (0..size.unwrap_or(0) / POINTER_BYTES).map(|it| it * POINTER_BYTES);
            offsets.map(move |offset| Slot::Cell {
                role,
                object,
                offset,
                size: POINTER_BYTES,
            })
        });
        let variables = state.variables(world).into_iter().enumerate();
        let variables = variables.filter(|it| world.terms.width(it.1.value.bits) == POINTER_BITS);
        cells
            .chain(variables.map(|it| Slot::Variable(role, it.0)))
            .collect()
    }

    /// A house for a block that the arrival has and the entry has not.
    pub(super) fn new_house(&self, arrival: &Position) -> Option<House> {
        let world = self.world();
        let blocks =
            |value: Value| (world.targets(value.provenance).into_iter()).filter_map(|it| it.1);
        for role in self.moving().filter(|_| self.houses.len() < MOST_HOUSES) {
            let is_new = |id| {
                world.is_on_heap(id)
                    && self.entry.object(world, role, id).is_none()
                    && arrival.object(world, role, id).is_some()
            };
            for slot in self.words(arrival, role) {
                let value = |at: &Position| Some(at.values(world, [slot].into_iter())?[0]);
                let Some((first, now)) = value(&self.entry).zip(value(arrival)) else {
                    continue;
                };
                if blocks(now).any(is_new) && first.uninitialised.is_none() {
                    let align = blocks(first)
                        .chain(blocks(now))
                        .map(|id| world.alignment(id));
                    let name = blocks(first).next().map(|id| world.name(id));
                    let name = name.unwrap_or_else(|| "a new block".into());
                    return Some(House {
                        role,
                        object: world.new_block(&name, align.min()?),
                        pointers: vec![slot],
                    });
                }
            }
        }
        None
    }

    pub(super) fn is_house(&self, id: ObjectId) -> bool {
        self.houses.iter().any(|it| it.object == id)
    }

    /// Whether the slot goes on leading into a house while that is live, which is noted.
    pub(super) fn follows_house(
        &mut self,
        slot: Slot,
        values: [Value; 2],
        arrival: &Position,
    ) -> bool {
        let world = self.world();
        let leads_to = |id| {
            let mut targets = values.iter().flat_map(|it| world.targets(it.provenance));
            targets.any(|it| it.1 == Some(id))
        };
        let is_concerned = |it: &House| it.pointers.contains(&slot) || leads_to(it.object);
        let Some(index) = self.houses.iter().position(is_concerned) else {
            return false;
        };
        let follows = [&self.entry, arrival]
            .into_iter()
            .zip(values)
            .all(|(position, value)| {
                (self.houses[index].provenance(world, position)).is_some_and(|own| {
                    self.is_certain(position, same_provenance(world, own, value.provenance))
                })
            });
        let pointers = &mut self.houses[index].pointers;
        if follows && !pointers.contains(&slot) {
            pointers.push(slot);
        } else if !follows && pointers[0] != slot {
            pointers.retain(|&it| it != slot);
        }
        follows
    }

    /// The sizes that the elements of a block may have, the likeliest first.
    fn strides(&self, id: ObjectId) -> Vec<u64> {
        let name = self.world().name(id);
        let region = self.harness.regions.iter().find(|it| it.name == name);
        let mut all = Vec::from_iter(region.map(|it| it.element.size.max(1)));
        all.push(self.world().alignment(id).min(POINTER_BYTES));
        all.dedup();
        all
    }

    /// How the size and the life of each house follow from its side's numbers, and its pointers from those.
    pub(super) fn guess_houses(&mut self, all: &[Changing]) {
        let (world, terms) = (self.world(), self.world().terms);
        for house in self.houses.clone() {
            let (role, id) = (house.role, house.object);
            let current = |slot| all.iter().find(|it| it.slot == slot).map(|it| it.variable);
            let Some(first) = self.entry.object(world, role, id) else {
                continue;
            };
            let size = current(Slot::Size(role, id));
            let life = current(Slot::Life(role, id));
            let is_live = life.unwrap_or(first.is_live);
            for own in all
                .iter()
                .filter(|it| it.slot.role() == role && !it.is_of_a_house())
            {
                let (width, zero) = (terms.width(own.variable), world.word(0));
                if house.pointers.contains(&own.slot) {
                    self.equate(own.variable, terms.select(is_live, zero, own.first.bits));
                } else if own.first.provenance == Provenance::None
                    && (16..=POINTER_BITS).contains(&width)
                {
                    let count = terms.zero_extend(own.variable, POINTER_BITS);
                    life.into_iter()
                        .for_each(|life| self.equate(life, terms.not(world.is_zero(count))));
                    self.add(terms.or(is_live, world.is_zero(count)), None);
                    let strides = self.strides(id);
                    let bytes = |stride| terms.mul(count, world.word(stride));
                    let fits =
                        |stride| terms.less_or_equal(count, world.word(LARGEST_BLOCK / stride));
                    let all = strides.iter().copied().chain(USUAL_STRIDES);
                    for (size, stride) in all.filter_map(|stride| Some((size?, stride))) {
                        let fact = terms.and(terms.equal(size, bytes(stride)), fits(stride));
                        self.add(fact, Some((size, bytes(stride))));
                    }
                    let has_room =
                        terms.less_or_equal(bytes(strides[0]), size.unwrap_or(first.size));
                    self.add(terms.and(fits(strides[0]), has_room), None);
                }
            }
        }
    }

    /// The ways in which the start of this object may be that of one of the other side's.
    fn prefixes(&self, role: Role, id: ObjectId, arrival: &Position) -> Vec<Related> {
        let (world, terms, other) = (self.world(), self.world().terms, role.other());
        let changes = self.plan.ratio.map(|laps| laps > 0);
        let objects = self
            .entry
            .memory(other)
            .into_iter()
            .flat_map(|it| it.iter());
        let partners = objects.filter(|&(partner, first)| {
            let has_changed = || {
                (arrival.object(world, other, partner))
                    .is_some_and(|now| !now.contents.is_same(&first.contents))
            };
            let is_sequence = world.is_on_heap(partner)
                || matches!(world.origin(partner), Origin::Given { .. })
                    && world.as_word(first.size).is_none();
            (world.is_on_heap(id) || world.is_on_heap(partner))
                && !first.contents.may_hold_pointers()
                && match changes[other] {
                    true => {
                        // One side's terms may hold a write that neither has made on this arrival.
                        let is_blank = || world.is_blank(first.contents.read_at(world, 0, 1));
                        let is_awaited = self.houses.len() == 1
                            && (self.is_house(partner)
                                || self.is_house(id) && is_sequence && is_blank());
                        !self.is_described(other, partner)
                            && (has_changed()
                                || is_awaited
                                || world.name(partner) == world.name(id))
                    }
                    false => is_sequence,
                }
        });
        let (mut all, mut partners) = (Vec::new(), Vec::from_iter(partners));
        partners.sort_by_key(|it| !self.is_house(it.0));
        for (partner, _) in partners {
            let ids = Both::from_fn(|own| if own == role { id } else { partner });
            let strides = self.strides(ids.candidate);
            let (stride, unit) = (world.word(strides[0]), strides[strides.len() - 1]);
            // One that the caller passed has more to it, which is compared.
            let grows = |role: Role| self.is_house(ids[role]);
            let is_open_ended =
                self.moving().any(grows) && self.moving().all(|it| world.is_on_heap(ids[it]));
            let mut lengths = Vec::new();
            for own in self
                .changing
                .iter()
                .filter(|it| !it.is_anything && !it.is_of_a_house())
            {
                lengths.extend(match own.first.provenance {
                    _ if self.houses.iter().any(|it| it.pointers[0] == own.slot) => None,
                    pointer
                        if world
                            .targets(pointer)
                            .iter()
                            .any(|it| it.1 == Some(ids[own.slot.role()])) =>
                    {
                        Some(own.variable)
                    }
                    Provenance::None
                        if (16..=POINTER_BITS).contains(&terms.width(own.variable)) =>
                    {
                        Some(terms.mul(terms.zero_extend(own.variable, POINTER_BITS), stride))
                    }
                    _ => None,
                });
            }
            // A counter from zero may cover the block's start too, but says less.
            let firsts =
                Vec::from_iter(self.changing.iter().map(|it| (it.variable, it.first.bits)));
            lengths.sort_by_key(|&it| {
                terms
                    .as_constant(terms.substitute(&[it], &firsts)[0])
                    .is_some()
            });
            let shifted = lengths
                .iter()
                .flat_map(|&it| [terms.sub(it, stride), terms.add(it, stride)]);
            let regions = self
                .harness
                .regions
                .iter()
                .filter(|it| it.owned.is_some() && !it.is_single);
            let whole = regions.map(|it| terms.mul(it.count, world.word(it.element.size)));
            for length in lengths.iter().copied().chain(whole).chain(shifted) {
                let nuls = [false, true]
                    .into_iter()
                    .take(1 + usize::from(unit == 1 && changes.reference));
                all.extend(nuls.map(|has_nul| Related {
                    ids,
                    changes,
                    start: world.word(0),
                    length,
                    unit,
                    may_have_gaps: false,
                    has_nul: Both::new(has_nul, false),
                    is_open_ended,
                }));
            }
        }
        all
    }

    fn holds(&self, related: &Related, position: &Position, counter: Term) -> bool {
        let bindings = self.bindings(position, counter);
        let claim = bindings.and_then(|it| related.holds(self.world(), &self.entry, position, &it));
        claim.is_some_and(|claim| !self.world().is_spent() && self.is_certain(position, claim))
    }

    /// Describes the object by the first of these that holds, and keeps the later ones in reserve.
    fn describe_by(&mut self, ways: Vec<Related>, arrival: &Position) -> bool {
        let [start, next] = self.counters();
        let holds =
            |it: &Related| self.holds(it, arrival, next) && self.holds(it, &self.entry, start);
        let Some(index) = ways.iter().position(holds) else {
            return false;
        };
        self.buffers.push(Buffer::Related(ways[index]));
        self.prefixes.push(ways[index..].to_vec());
        true
    }

    /// Describes these objects, which have changed and have no cells.
    pub(super) fn relate(&mut self, objects: Vec<(Role, ObjectId)>, arrival: &Position) {
        for &(role, id) in objects.iter().rev() {
            if !self.is_described(role, id) && !self.context.is_alone() {
                self.describe_by(self.prefixes(role, id, arrival), arrival);
            }
        }
        objects
            .into_iter()
            .for_each(|(role, id)| self.forget(role, id));
    }

    fn forget(&mut self, role: Role, object: ObjectId) {
        if !self.is_described(role, object) {
            let may_be_dead = false;
            (self.buffers).push(Buffer::Forgotten {
                role,
                object,
                may_be_dead,
            });
        }
    }

    /// Replaces the prefixes that the arrival breaks, and says whether there were any.
    pub(super) fn revise_prefixes(&mut self, arrival: &Position) -> bool {
        let mut has_changed = false;
        for mut ways in std::mem::take(&mut self.prefixes) {
            if self.holds(&ways[0], arrival, self.counters()[1]) {
                self.prefixes.push(ways);
                continue;
            }
            let broken = ways.remove(0);
            self.buffers.retain(|it| *it != Buffer::Related(broken));
            ways.retain(|it| it.ids == broken.ids);
            has_changed = true;
            self.describe_by(ways, arrival);
            (self.moving()).for_each(|role| self.forget(role, broken.ids[role]));
        }
        has_changed
    }
}
