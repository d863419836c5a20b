//! What has arrived at the heads of two loops, and the least general set of states that holds it all.

use keq_claim::invariant::{Buffer, Hold, Invariant, Position, Scope, Slot};
use keq_claim::{Checked, Role};
use keq_explore::{Object, ObjectId, Origin, Value, World};
use keq_kernel::{Arrival, Exposure, Node, Simulation};
use keq_terms::Term;

use super::relations::{Column, Relations, placeholders};

/// An object that differs in more places is published.
const MOST_CELLS: usize = 48;
/// An input cannot be, and is then forgotten.
const MOST_GIVEN_CELLS: usize = 400;

#[derive(Default)]
pub(super) struct Head {
    is_thorough: bool,
    /// Each as it came, and with all the exposures.
    arrivals: Vec<(Arrival, Arrival)>,
    /// The objects that some arrival has published, by the addresses that the other side's have too.
    published: Vec<(Term, Role, ObjectId)>,
    exposures: Vec<Exposure>,
    plan: Plan,
    relations: Relations,
}

/// An invariant over [`placeholders`].
#[derive(Default, PartialEq)]
struct Plan {
    slots: Vec<(Slot, Hold)>,
    forgotten: Vec<(Role, ObjectId)>,
    facts: Vec<Term>,
}

/// How the arrivals differ in the objects that are apart.
#[derive(Default)]
struct Differences {
    cells: Vec<Slot>,
    forgotten: Vec<(Role, ObjectId)>,
    exposures: Vec<Exposure>,
}

impl Head {
    pub fn new(is_thorough: bool) -> Self {
        Self {
            is_thorough,
            ..Self::default()
        }
    }

    pub fn forget(&mut self) {
        *self = Self {
            published: std::mem::take(&mut self.published),
            ..Self::new(self.is_thorough)
        };
    }

    pub fn note_published(&mut self, all: Vec<(Term, Role, ObjectId)>) {
        self.published
            .retain(|old| all.iter().all(|new| (old.1, old.2) != (new.1, new.2)));
        self.published.extend(all);
        self.published.sort_by_key(|it| it.0);
    }

    /// What an arrival that it has learnt from is to be closed as.
    pub fn exposed(&self, arrival: Arrival) -> Arrival {
        (self.arrivals.iter().find(|it| it.0 == arrival)).map_or(arrival, |it| it.1)
    }

    fn positions<'p>(&self, simulation: &'p Simulation) -> Vec<&'p Position> {
        (self
            .arrivals
            .iter()
            .map(|it| &simulation.meeting(it.1).position))
        .collect()
    }

    /// Says whether its set has had to grow.
    pub fn learn(
        &mut self,
        simulation: &mut Simulation,
        new: impl Iterator<Item = Arrival>,
    ) -> Checked<bool> {
        let (context, mut exposed, had) = (
            simulation.judge().context,
            self.arrivals.len(),
            self.exposures.len(),
        );
        let world = &context.world;
        self.arrivals.extend(new.map(|it| (it, it)));
        let differences = loop {
            for (_, arrival) in self.arrivals[exposed..]
                .iter_mut()
                .filter(|_| !self.exposures.is_empty())
            {
                *arrival = simulation.level(*arrival, &self.exposures, |_, _, _| {})?;
            }
            let mut differences = self.differences(world, &self.positions(simulation));
            differences
                .exposures
                .retain(|it| !self.exposures.contains(it));
            if differences.exposures.is_empty() {
                break differences;
            }
            self.exposures.extend(differences.exposures);
            exposed = 0;
        };
        let positions = self.positions(simulation);
        let unrelated = || {
            simulation
                .judge()
                .unrelated(simulation.meeting(self.arrivals[0].0))
        };
        let columns = columns(world, &positions, &differences.cells).ok_or_else(unrelated)?;
        let conditions = Vec::from_iter(positions.iter().map(|it| it.condition));
        let (slots, facts) = self
            .relations
            .infer(world, &conditions, &columns, self.is_thorough);
        let plan = Plan {
            slots,
            forgotten: differences.forgotten,
            facts,
        };
        let is_same = plan == self.plan && had == self.exposures.len();
        self.plan = plan;
        Ok(!is_same)
    }

    fn differences(&self, world: &World, positions: &[&Position]) -> Differences {
        let mut found = Differences::default();
        let states = |role| positions.iter().filter_map(move |it| it.state(role));
        let is_apart =
            |&&(_, role, id): &&(Term, Role, ObjectId)| states(role).any(|it| it.memory.has(id));
        let is_kept = |&&(_, role, id): &&(Term, Role, ObjectId)| {
            world.is_on_heap(id)
                || states(role).any(|it| {
                    it.memory
                        .shared
                        .iter()
                        .any(|it| it.published().any(|it| it.0 == id))
                })
        };
        let published = self.published.iter().filter(is_apart).filter(is_kept);
        found
            .exposures
            .extend(published.map(|it| Exposure::Object(it.1, it.2)));
        if found
            .exposures
            .iter()
            .any(|it| !self.exposures.contains(it))
        {
            return found;
        }
        let (mut changing, mut named) = (Vec::new(), Vec::new());
        for role in Role::BOTH {
            let mut ids =
                Vec::from_iter(states(role).flat_map(|it| it.memory.iter().map(|it| it.0)));
            ids.sort_unstable();
            ids.dedup();
            for id in ids {
                let all = Vec::from_iter(positions.iter().map(|it| it.object(world, role, id)));
                let is_given = matches!(world.origin(id), Origin::Given { .. });
                named.extend((world.has_name(id) && !is_given).then(|| (world.name(id), role, id)));
                let all = Option::<Vec<Object>>::from_iter(all)
                    .filter(|all| all.iter().all(|it| it.is_live == all[0].is_live));
                match all.as_deref().map(|all| cells(world, all)) {
                    Some(Some(cells))
                        if cells.len()
                            <= if is_given {
                                MOST_GIVEN_CELLS
                            } else {
                                MOST_CELLS
                            } =>
                    {
                        found
                            .cells
                            .extend(cells.into_iter().map(|(offset, size)| Slot::Cell {
                                role,
                                object: id,
                                offset,
                                size,
                            }));
                    }
                    Some(_) if !is_given && (world.is_on_heap(id) || world.has_name(id)) => {
                        changing.push((all.map(|it| it[0].size), id, role))
                    }
                    _ => found.forgotten.push((role, id)),
                }
            }
        }
        // A variable goes together with its namesake, however that one differs.
        let is_changing = |name: &String| changing.iter().any(|it| world.name(it.1) == *name);
        let has_namesake =
            |own: &(String, Role, _)| named.iter().any(|it| it.0 == own.0 && it.1 != own.1);
        let mut together = Vec::from_iter(
            named
                .iter()
                .filter(|it| is_changing(&it.0) && has_namesake(it)),
        );
        together.sort_by_key(|it| &it.0);
        changing.sort_by_key(|it| (it.0, it.1));
        let others = changing
            .iter()
            .filter(|own| together.iter().all(|it| it.2 != own.1));
        let all = (together.iter().map(|it| (it.1, it.2))).chain(others.map(|it| (it.2, it.1)));
        found
            .exposures
            .extend(all.map(|(role, id)| Exposure::Object(role, id)));
        for column in columns(world, positions, &found.cells).unwrap_or_default() {
            let mut set = column
                .values
                .iter()
                .filter(|&&it| !world.is_blank(it))
                .map(|it| it.provenance);
            let first = match world.is_blank(column.values[0]) {
                true => Some(keq_explore::Provenance::None),
                false => set.next(),
            };
            found.exposures.extend(match column.slot {
                _ if set.all(|it| Some(it) == first) => None,
                Slot::Variable(role, index) => Some(Exposure::Variable(role, index)),
                Slot::Cell { role, object, .. } => Some(Exposure::Object(role, object)),
                Slot::Size(..) | Slot::Life(..) => None,
            });
        }
        found
    }

    /// A node for its set.
    pub fn open(&self, simulation: &mut Simulation) -> Option<Node> {
        let (world, positions) = (
            &simulation.judge().context.world,
            self.positions(simulation),
        );
        let (
            terms,
            Plan {
                slots,
                forgotten,
                facts,
            },
        ) = (world.terms, &self.plan);
        let mut base = positions[0].clone();
        let values = base.values(world, slots.iter().map(|it| it.0))?;
        for (&(slot, _), &value) in slots
            .iter()
            .zip(&values)
            .filter(|it| it.1.uninitialised.is_some())
        {
            base.assign(
                world,
                slot,
                Value {
                    uninitialised: None,
                    ..value
                },
            )?;
        }
        for &(role, id) in forgotten {
            let object = positions.iter().find_map(|it| it.object(world, role, id))?;
            base.state_mut(role)?.memory.set(id, object);
        }
        // A store of what was there already changes nothing else.
        for role in Role::BOTH {
            let memory = &mut base.state_mut(role)?.memory;
            let own = memory
                .iter()
                .filter(|it| !matches!(world.origin(it.0), Origin::Given { .. }));
            for id in Vec::from_iter(own.map(|it| it.0)) {
                memory.get_mut(world, id)?.is_written = terms.truth(true);
            }
        }
        let invariant = |scope: Scope| {
            let renamed = slots.iter().zip(&values).map(|(&(slot, _), value)| {
                let variable = |scope: Scope| scope.variable(world, slot, terms.width(value.bits));
                (variable(placeholders(world)), variable(scope))
            });
            let renamed = Vec::from_iter(renamed);
            let hold = |&(slot, hold): &(Slot, Hold)| match hold {
                Hold::Defined(term) => {
                    (slot, Hold::Defined(terms.substitute(&[term], &renamed)[0]))
                }
                _ => (slot, hold),
            };
            let buffer = |&(role, object): &(Role, ObjectId)| Buffer::Forgotten {
                role,
                object,
                may_be_dead: true,
            };
            Invariant {
                slots: slots.iter().map(hold).collect(),
                buffers: forgotten.iter().map(buffer).collect(),
                facts: terms.substitute(facts, &renamed),
                ..Invariant::default()
            }
        };
        Some(simulation.open(base, invariant))
    }
}

/// The offsets and sizes at which the objects differ, unless they differ in more than that.
fn cells(world: &World, all: &[Object]) -> Option<Vec<(u64, u64)>> {
    let first = &all[0];
    if all
        .iter()
        .all(|it| it.contents.is_same(&first.contents) && it.size == first.size)
    {
        return Some(Vec::new());
    }
    let is_alike =
        |it: &Object| it.contents.has_same_layer(&first.contents) && it.size == first.size;
    let mut edges = Vec::from_iter(all.iter().flat_map(|it| it.contents.edges(world)));
    all.iter().all(is_alike).then_some(())?;
    edges.sort_unstable();
    edges.dedup();
    let ranges = edges
        .windows(2)
        .map(|it| (it[0], it[1] - it[0]))
        .filter(|it| it.1 <= 16);
    let differs = |&(at, size): &(u64, u64)| {
        let read = |it: &Object| it.contents.read_at(world, at, size);
        all.iter().any(|it| read(it) != read(first))
    };
    Some(ranges.filter(differs).collect())
}

/// What each variable and each of the cells holds in each position.
fn columns(world: &World, positions: &[&Position], cells: &[Slot]) -> Option<Vec<Column>> {
    let mut all = Vec::new();
    for role in Role::BOTH {
        let rows = positions
            .iter()
            .map(|it| Some(it.state(role)?.variables(world)));
        let rows = Option::<Vec<_>>::from_iter(rows)?;
        for (index, variable) in rows[0].iter().enumerate() {
            let values = rows.iter().map(|row| Some(row.get(index)?.value));
            all.push(Column {
                slot: Slot::Variable(role, index),
                name: variable.name.clone(),
                values: values.collect::<Option<_>>()?,
            });
        }
    }
    let rows = positions
        .iter()
        .map(|it| it.values(world, cells.iter().copied()));
    let rows = Option::<Vec<_>>::from_iter(rows)?;
    let column = |(index, &slot): (usize, &Slot)| Column {
        slot,
        name: None,
        values: rows.iter().map(|row| row[index]).collect(),
    };
    all.extend(cells.iter().enumerate().map(column));
    Some(all)
}
