//! How the values at the heads of two loops are related, going by all that have arrived there.

use std::sync::Arc;

use keq_claim::Role;
use keq_claim::invariant::{Hold, Scope, Slot};
use keq_explore::{Value, World};
use keq_ir::Op;
use keq_solver::Effort;
use keq_terms::Term;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger condition is no fact of an invariant.
const LARGEST_FACT: usize = 60;
const MOST_FACTS: usize = 120;
/// A variable is held against so many that the loop leaves alone.
const MOST_BOUNDS: usize = 6;

/// What one slot holds at each arrival.
pub(super) struct Column {
    pub slot: Slot,
    pub name: Option<Arc<str>>,
    pub values: Vec<Value>,
}

/// The answers so far, by the condition and the claim.
#[derive(Default)]
pub(super) struct Relations(FxHashMap<(Term, Term), bool>);

/// Stand for the variables of a node until it is made.
pub(super) fn placeholders(world: &World) -> Scope {
    Scope::new(world, 0, 1)
}

impl Column {
    fn width(&self, world: &World) -> u32 {
        world.terms.width(self.values[0].bits)
    }

    fn variable(&self, world: &World) -> Term {
        placeholders(world).variable(world, self.slot, self.width(world))
    }

    fn has_gaps(&self) -> bool {
        self.values.iter().any(|it| it.uninitialised.is_some())
    }
}

struct Table<'t, 'w> {
    world: &'t World<'w>,
    conditions: &'t [Term],
    answers: &'t mut Relations,
}

impl Table<'_, '_> {
    fn holds(&mut self, row: usize, claim: Term) -> bool {
        let (world, condition) = (self.world, self.conditions[row]);
        let prove = || world.rules_out(&[condition], world.terms.not(claim), Effort::Brief);
        world.is_true(claim)
            || *self
                .answers
                .0
                .entry((condition, claim))
                .or_insert_with(prove)
    }

    /// Whether the column has these values wherever it is initialised. Unless it `insists`, the solver is
    /// asked only about those that look equal.
    fn has(&mut self, column: &Column, expected: impl Fn(usize) -> Term, insists: bool) -> bool {
        let (world, terms) = (self.world, self.world.terms);
        let rows = column
            .values
            .iter()
            .enumerate()
            .filter(|it| !world.is_blank(*it.1));
        let rows = rows
            .map(|(row, &value)| (row, value, expected(row)))
            .filter(|it| it.1.bits != it.2);
        let rows = Vec::from_iter(rows);
        let is_likely = |&(_, value, other): &(usize, Value, Term)| {
            let own = terms.select(world.is_initialised(value), value.bits, other);
            world.look_equal(own, other) || insists && !world.is_false(terms.equal(own, other))
        };
        !world.is_spent()
            && rows.iter().all(is_likely)
            && rows.into_iter().all(|(row, value, other)| {
                self.holds(
                    row,
                    world.implies(world.is_initialised(value), terms.equal(value.bits, other)),
                )
            })
    }

    /// The column's value as a term over the variable of a free one.
    fn define(&mut self, column: &Column, free: &[&Column]) -> Option<Term> {
        let (world, terms, width) = (self.world, self.world.terms, column.width(self.world));
        let is_namesake = |other: &Column| {
            column.name.is_some()
                && column.name == other.name
                && column.slot.role() != other.slot.role()
        };
        let mut free = Vec::from_iter(free.iter().filter(|it| it.width(world) <= width));
        free.sort_by_key(|it| !is_namesake(it));
        // What is initialised only now and then says little of which variable it is.
        let is_same = |it: &&&Column| {
            let mut rows = column.values.iter().zip(&it.values);
            rows.all(|(own, other)| world.is_blank(*own) || own.bits == other.bits)
        };
        if let Some(same) = free
            .iter()
            .copied()
            .find(|it| it.width(world) == width && is_same(it))
        {
            return Some(same.variable(world));
        }
        let first = column.values[0].bits;
        for scale in [0, 1, u64::MAX, 2, 4, 8] {
            for &other in free.iter().take_while(|_| !world.is_spent()) {
                for is_signed in [true, false]
                    .into_iter()
                    .take(1 + usize::from(other.width(world) < width))
                {
                    let widened = |it| match is_signed {
                        true => terms.sign_extend(it, width),
                        false => terms.zero_extend(it, width),
                    };
                    let factor =
                        terms.constant(i128::from(scale.cast_signed()).cast_unsigned(), width);
                    let form = |it| match scale {
                        0 => widened(it),
                        _ => terms.add(
                            first,
                            terms.mul(
                                factor,
                                terms.sub(widened(it), widened(other.values[0].bits)),
                            ),
                        ),
                    };
                    let is_fit = scale == 0
                        || column.name.is_some()
                            && other.name.is_some()
                            && !column.has_gaps()
                            && width > 1;
                    if is_fit
                        && self.has(
                            column,
                            |row| form(other.values[row].bits),
                            scale == 0 && is_namesake(other),
                        )
                    {
                        return Some(form(other.variable(world)));
                    }
                }
            }
        }
        None
    }

    /// The conditions of the first arrival that bear on the values, and that hold at each.
    fn facts(&mut self, columns: &[Column], free: &[&Column], is_thorough: bool) -> Vec<Term> {
        let (world, terms) = (self.world, self.world.terms);
        let inputs = terms.leaves(&Vec::from_iter(columns.iter().map(|it| it.values[0].bits)));
        let inputs = FxHashSet::from_iter(inputs);
        let conjuncts = |row: usize| {
            let mut all = terms.conjuncts(self.conditions[row]);
            all.retain(|&it| terms.size_at_most(&[it], LARGEST_FACT));
            all
        };
        let general = |row: usize, all: &[Term]| {
            let named = free
                .iter()
                .map(|it| (it.values[row].bits, it.variable(world)));
            let named = Vec::from_iter(named.filter(|it| terms.as_constant(it.0).is_none()));
            let changed = terms.substitute(all, &named).into_iter().zip(all);
            Vec::from_iter(changed.filter(|(new, old)| new != *old).map(|it| it.0))
        };
        let mut kept = conjuncts(0);
        kept.retain(|&it| terms.leaves(&[it]).iter().any(|it| inputs.contains(it)));
        kept.drain(..kept.len().saturating_sub(MOST_FACTS));
        let mut moving = general(0, &kept);
        // The size of a block is all that a run needs to be told of what it computes anew.
        moving.retain(|&it| {
            is_thorough || (terms.leaves(&[it]).iter()).any(|&it| !terms.structure(it).1.is_empty())
        });
        if is_thorough {
            moving.extend(
                (1..self.conditions.len())
                    .flat_map(|row| general(row, &conjuncts(row)))
                    .take(MOST_FACTS),
            );
            for column in free
                .iter()
                .filter(|it| it.name.is_some() && it.width(world) > 1)
            {
                let is_bound = |it: &&Column| {
                    (it.slot.role(), it.width(world)) == (column.slot.role(), column.width(world))
                        && it.name.is_some()
                        && it
                            .values
                            .iter()
                            .all(|&value| value == it.values[0] && value.is_plain())
                };
                let bounds = columns
                    .iter()
                    .filter(is_bound)
                    .take(MOST_BOUNDS)
                    .chain([*column]);
                for ends in bounds.map(|it| [it.values[0].bits, column.variable(world)]) {
                    for op in [Op::SignedLess, Op::UnsignedLess] {
                        moving.extend(
                            [ends, [ends[1], ends[0]]].map(|it| terms.not(terms.apply(op, &it))),
                        );
                    }
                }
            }
            moving.sort_unstable();
            moving.dedup();
        }
        for (row, &condition) in self.conditions.iter().enumerate() {
            let own = FxHashSet::from_iter(terms.conjuncts(condition));
            let follows = |&fact: &Term| {
                world
                    .solver()
                    .refutes_by_logic(&[condition, terms.not(fact)], world.budget())
            };
            kept.retain(|it| own.contains(it) || follows(it));
            let values = Vec::from_iter(
                free.iter()
                    .map(|it| (it.variable(world), it.values[row].bits)),
            );
            moving.retain(|&it| self.holds(row, terms.substitute(&[it], &values)[0]));
        }
        [kept, moving].concat()
    }
}

impl Relations {
    /// The slots that are not as at the first arrival, and the facts that all arrivals meet.
    pub fn infer(
        &mut self,
        world: &World,
        conditions: &[Term],
        columns: &[Column],
        is_thorough: bool,
    ) -> (Vec<(Slot, Hold)>, Vec<Term>) {
        let mut table = Table {
            world,
            conditions,
            answers: self,
        };
        let (mut slots, mut changing, mut kept) = (Vec::new(), Vec::new(), Vec::<&Column>::new());
        for column in columns {
            let (first, is_theirs) = (column.values[0], column.slot.role() == Role::Reference);
            let is_unchanged = column.values.iter().all(|&it| it == first);
            match column.has_gaps() {
                true if is_unchanged && (!is_theirs || world.is_blank(first)) => {}
                true if !is_theirs => slots.push((column.slot, Hold::Anything)),
                false if is_unchanged || table.has(column, |_| first.bits, false) => {
                    // From here on it meets the reference's in normal form.
                    let is_same = |it: &&&Column| it.values[0].bits == first.bits;
                    let is_new = !is_theirs
                        && world.terms.as_constant(first.bits).is_none()
                        && !kept.iter().any(|it| is_same(&it));
                    let mut others = kept
                        .iter()
                        .filter(|it| is_new && it.width(world) == column.width(world));
                    let other = others.find(|it| {
                        table.has(
                            column,
                            |_| it.values[0].bits,
                            column.name.is_some() && column.name == it.name,
                        )
                    });
                    slots.extend(other.map(|it| (column.slot, Hold::Defined(it.values[0].bits))));
                    kept.extend(Some(column).filter(|_| is_theirs));
                }
                _ => changing.push(column),
            }
        }
        changing.sort_by_key(|it| (it.has_gaps(), it.width(world)));
        let mut free = Vec::new();
        for &column in &changing {
            let is_kept = |it: &&Column| {
                it.slot.role() == Role::Candidate
                    && it.width(world) == column.width(world)
                    && !it.has_gaps()
                    && !changing.iter().any(|other| other.slot == it.slot)
            };
            let mut others = columns.iter().filter(|_| column.has_gaps()).filter(is_kept);
            let term = table.define(column, &free).or_else(|| {
                let mut values = others.by_ref().map(|it| it.values[0].bits);
                values.find(|&it| table.has(column, |_| it, false))
            });
            slots.push((column.slot, term.map_or(Hold::Free, Hold::Defined)));
            free.extend(Some(column).filter(|it| term.is_none() && !it.has_gaps()));
        }
        (slots, table.facts(columns, &free, is_thorough))
    }
}
