//! Finding the linked structures that a loop walks or rebuilds, and the slots that lead into them.

use keq_claim::bind::Link;
use keq_claim::compare::Edge;
use keq_claim::inputs::{Harness, is_read_only};
use keq_claim::invariant::{Aim, Fold, Position, Slot, Structure, Walked};
use keq_claim::name::Name;
use keq_claim::{Both, Context, Role};
use keq_explore::sameness::same_values;
use keq_explore::{ObjectId, State, Value, World};
use keq_ir::POINTER_BYTES;

use crate::induction::learner::Learner;
use crate::induction::sublists;

/// A pointer that stands still on one path may move on another, which is met within so many rounds.
const ROUNDS_OF_NEW_CURSORS: u32 = 4;

/// A slot that leads to the heap at the entry or at the arrival, with its value at each.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub slot: Slot,
    pub values: [Value; 2],
}

/// Two roots that are related at both moments.
struct Related {
    roots: Both<Pointer>,
    walks: [Walked; 2],
}

impl Pointer {
    pub fn moves(&self) -> bool {
        self.values[0] != self.values[1]
    }
}

impl Related {
    fn changes(&self, world: &World, moments: &[Position; 2]) -> bool {
        self.walks[0].blocks.iter().any(|&(role, _, id)| {
            let [first, now] = moments.each_ref().map(|it| it.object(world, role, id));
            first
                .zip(now)
                .is_none_or(|(first, now)| !first.contents.is_same(&now.contents))
        })
    }

    fn has(&self, role: Role, id: ObjectId) -> bool {
        let mut blocks = self.walks.iter().flat_map(|it| &it.blocks);
        blocks.any(|it| (it.0, it.2) == (role, id))
    }
}

pub(super) fn is_linked(context: &Context, harness: &Harness) -> bool {
    !harness.lists.is_empty() || !edges(context).is_empty()
}

/// The links by which a recursive type leads to itself.
pub(super) fn edges(context: &Context) -> Vec<Link> {
    let binding = &context.binding;
    let mut all = Vec::new();
    for link in binding
        .arguments
        .iter()
        .map(|it| &it.link)
        .chain([&binding.result])
    {
        link.visit(Name::Root(""), &mut |link, _| {
            let is_within = |it: &Link| it.as_edge() == link.as_edge();
            if link.as_edge().is_some() && !all.iter().any(is_within) {
                all.push(link.clone());
            }
        });
    }
    all
}

impl Learner<'_, '_> {
    /// Other folds, if the arrival calls for them. The outer `None` is for one that no folds cover.
    pub(super) fn revised_folds(&self, arrival: &Position) -> Option<Option<Vec<Fold>>> {
        let size = |all: &[Fold]| {
            let slots = Vec::from_iter(all.iter().flat_map(Fold::slots));
            (slots.len(), slots.iter().filter(|it| it.1).count())
        };
        let larger = || Some(self.find_folds(arrival)).filter(|it| size(it) > size(&self.folds));
        if self.rounds < ROUNDS_OF_NEW_CURSORS
            && self.has_loose_pointer(arrival)
            && let Some(others) = larger()
        {
            return Some(Some(others));
        }
        let (mut folds, mut position, mut has_changed) =
            (self.folds.clone(), arrival.clone(), false);
        for fold in &mut folds {
            if !self.folds_up(fold, &mut position) {
                let weaker = match &*fold {
                    Fold::Structure(it) => self.weaker(it, &position),
                    Fold::Sublist(it) => sublists::weaker(it),
                };
                match weaker
                    .into_iter()
                    .find(|it| self.folds_up(it, &mut position))
                {
                    Some(weaker) => (*fold, has_changed) = (weaker, true),
                    None => return larger().map(Some),
                }
            }
        }
        Some(has_changed.then_some(folds))
    }

    /// Starts with the folds of lists that an open loop has, if the reference is still at its head.
    pub(super) fn inherit_folds(&mut self, outer: &Self) {
        let is_there = |role| {
            let [own, other] =
                [&self.start, &outer.start].map(|it| it.state(role).map(State::location));
            own == other
        };
        let (moving, mut position) = (self.plan.ratio.map(|laps| laps > 0), self.start.clone());
        let mut folds = outer.folds.clone();
        folds.retain(|fold| {
            matches!(fold, Fold::Sublist(_))
                && fold.suits(moving)
                && fold.slots().iter().all(|it| is_there(it.0.role()))
                && self.folds_up(fold, &mut position)
        });
        if !folds.is_empty() {
            self.restart(folds, Vec::new());
        }
    }

    /// Whether a slot that no fold has leads to linked memory, from outside it.
    fn has_loose_pointer(&self, arrival: &Position) -> bool {
        if self.folds.is_empty() {
            return is_linked(self.context, self.harness);
        }
        let settled = [&self.start, arrival]
            .map(|it| it.settled(self.context, self.harness, &self.folds, &[]));
        let [Some(first), Some(now)] = settled else {
            return true;
        };
        let moments = [first.0, now.0];
        self.moving()
            .any(|role| self.pointers(&moments, role).iter().any(Pointer::moves))
    }

    /// The folds that say a little less, and then less again.
    fn weaker(&self, structure: &Structure, position: &Position) -> Vec<Fold> {
        let world = self.world();
        let passed = |&(slot, aim): &(Slot, Aim)| {
            let value = position.values(world, [slot].into_iter());
            let offset = value.and_then(|it| world.as_word(it[0].bits));
            (
                slot,
                offset
                    .filter(|_| matches!(aim, Aim::Parent(_)))
                    .map_or(aim, Aim::Passed),
            )
        };
        let (own, further) = (
            &structure.pointers,
            Vec::from_iter(structure.pointers.iter().map(passed)),
        );
        let ways = [
            (own, structure.reads_parent()),
            (&further, Both::twice(false)),
            (own, Both::twice(false)),
        ];
        let all = ways.into_iter().flat_map(|(pointers, reads)| {
            [structure.is_null, None].map(|is_null| {
                let mut weaker =
                    Structure::new(world, structure.edge.clone(), pointers.clone(), reads);
                weaker.is_null = is_null;
                Fold::Structure(Box::new(weaker))
            })
        });
        all.skip(1).collect()
    }

    /// The moments with it folded, if it holds at both.
    pub(super) fn folded(&self, fold: &Fold, moments: &[Position; 2]) -> Option<[Position; 2]> {
        let mut folded = moments.clone();
        (folded.iter_mut().all(|it| self.folds_up(fold, it))).then_some(folded)
    }

    /// Folds the position, if it is as the fold says.
    fn folds_up(&self, fold: &Fold, position: &mut Position) -> bool {
        let mut folded = position.clone();
        let claim = fold.fold(self.context, self.harness, &mut folded);
        let holds = claim.is_some_and(|it| self.is_certain(position, it));
        if holds {
            *position = folded;
        }
        holds
    }

    fn find_folds(&self, arrival: &Position) -> Vec<Fold> {
        let (mut moments, mut folds) = ([self.start.clone(), arrival.clone()], Vec::new());
        let moving = self.plan.ratio.map(|laps| laps > 0);
        for index in (0..self.harness.lists.len()).filter(|_| moving.reference) {
            folds.extend(self.sublist(index, &moments));
        }
        for edge in edges(self.context).into_iter().filter(|_| moving.is_same()) {
            while let Some((fold, folded)) = self.next_fold(&edge, &moments) {
                folds.push(fold);
                moments = folded;
            }
        }
        folds
    }

    pub(super) fn pointers(&self, moments: &[Position; 2], role: Role) -> Vec<Pointer> {
        let world = self.world();
        let is_on_heap = |value: &Value| {
            let mut targets = world.targets(value.provenance).into_iter();
            targets.any(|it| {
                it.1.is_some_and(|id| world.is_on_heap(id) || world.is_window(id))
            })
        };
        let read = |slot| {
            let [first, now] = moments
                .each_ref()
                .map(|it| it.values(world, [slot].into_iter()));
            let values = [first?[0], now?[0]];
            values
                .iter()
                .any(is_on_heap)
                .then_some(Pointer { slot, values })
        };
        self.words(&moments[0], role)
            .into_iter()
            .filter_map(read)
            .collect()
    }

    /// One more fold that holds at both moments, and those with it folded.
    fn next_fold(&self, edge: &Link, moments: &[Position; 2]) -> Option<(Fold, [Position; 2])> {
        let world = self.world();
        let pointers = Both::from_fn(|role| self.pointers(moments, role));
        // One in a block of the structure's own type is no root.
        let sizes = edge.as_edge()?.types.as_ref().map(|it| world.word(it.size));
        let is_in_a_node = |slot| {
            let Slot::Cell { role, object, .. } = slot else {
                return false;
            };
            world.is_on_heap(object)
                && moments[0]
                    .object(world, role, object)
                    .is_some_and(|it| it.size == sizes[role])
        };
        let distinct = pointers.as_ref().map(|all| {
            let mut distinct: Vec<Pointer> = Vec::new();
            for &pointer in all
                .iter()
                .filter(|it| !is_in_a_node(it.slot) || !it.moves())
            {
                distinct.extend(
                    distinct
                        .iter()
                        .all(|it| it.values != pointer.values)
                        .then_some(pointer),
                );
            }
            distinct
        });
        let pairs = (distinct.reference.iter()).flat_map(|&first| {
            distinct
                .candidate
                .iter()
                .map(move |&it| Both::new(first, it))
        });
        let related = pairs
            .filter(|it| it.reference.moves() == it.candidate.moves())
            .filter_map(|roots| {
                let walk = |at: usize| {
                    let mut walked = (self.context).walk(
                        self.harness,
                        &moments[at],
                        edge,
                        roots.map(|it| it.values[at]),
                    )?;
                    walked.edges.push(Edge::at_the_top(
                        world,
                        roots.map(|it| (it.slot, it.values[at])),
                    ));
                    self.is_certain(&moments[at], walked.is_related)
                        .then_some(walked)
                };
                Some(Related {
                    roots,
                    walks: [walk(0)?, walk(1)?],
                })
            });
        let mut related = Vec::from_iter(related);
        // A root that stays is the caller's, and the others may be cursors into that.
        related.sort_by_key(|it| {
            (
                it.roots.candidate.moves(),
                std::cmp::Reverse(it.walks[1].blocks.len()),
            )
        });
        let is_inner = |slot| matches!(slot, Slot::Cell { role, object, .. } if related.iter().any(|it| it.has(role, object)));
        let outer = Role::BOTH
            .iter()
            .flat_map(|&role| &pointers[role])
            .filter(|it| !is_inner(it.slot));
        let outer = Vec::from_iter(outer.copied());
        related.iter().find_map(|structure| {
            let is_root = |it: &Pointer| {
                let root = structure.roots[it.slot.role()].values;
                (0..2).all(|at| {
                    self.is_certain(&moments[at], same_values(world, root[at], it.values[at]))
                })
            };
            let (roots, others): (Vec<_>, Vec<Pointer>) = outer.iter().partition(|it| is_root(it));
            let moves = structure.roots.candidate.moves();
            // An iteration may change the structure where its cursors stand.
            let stands = !outer.iter().any(Pointer::moves) && structure.changes(world, moments);
            let moving = Vec::from_iter(others.iter().filter(|it| stands || it.moves()).copied());
            let mut cursors = self.cursors(structure, moments, &moving);
            if !Role::BOTH
                .into_iter()
                .all(|role| cursors.iter().any(|it| it.0.role() == role))
            {
                (moves || stands).then(|| cursors.clear())?;
            }
            let roots = roots.iter().map(|it: &Pointer| (it.slot, Aim::Root));
            let reads = Both::from_fn(|role| {
                (cursors.iter()).any(|it| it.0.role() == role && matches!(it.1, Aim::Parent(_)))
            });
            let has_a_hole = !cursors.is_empty();
            let is_loose =
                |it: &&Pointer| has_a_hole && cursors.iter().all(|own| own.0 != it.slot);
            let passed = others.iter().filter(is_loose).filter_map(|it| {
                let mut targets = world.targets(it.values[1].provenance).into_iter();
                let is_within =
                    targets.any(|own| own.1.is_some_and(|id| structure.has(it.slot.role(), id)));
                Some((
                    it.slot,
                    Aim::Passed(world.as_word(it.values[1].bits).filter(|_| is_within)?),
                ))
            });
            let (passed, mut slots) =
                (Vec::from_iter(passed), Vec::from_iter(roots.chain(cursors)));
            let attempt = |slots: &[(Slot, Aim)], reads, is_null| {
                let mut fold = Structure::new(world, edge.clone(), slots.to_vec(), reads);
                fold.is_null = is_null;
                let fold = Fold::Structure(Box::new(fold));
                self.folded(&fold, moments).map(|folded| (fold, folded))
            };
            let reads = match reads != Both::twice(false) && attempt(&slots, reads, None).is_some()
            {
                true => reads,
                false => Both::twice(false),
            };
            for pointer in passed {
                let holds = attempt(&[&slots[..], &[pointer]].concat(), reads, None).is_some();
                slots.extend(holds.then_some(pointer));
            }
            // A root leads to a sealed context, while a second one is often there to be read through.
            let is_shared = matches!(structure.roots.candidate.slot, Slot::Cell { object, .. } if is_read_only(world, object));
            for index in (0..slots.len()).filter(|_| has_a_hole && is_shared != self.plan.is_thorough) {
                let (mut others, (slot, aim)) = (slots.clone(), slots[index]);
                others[index].1 = Aim::Passed(0);
                if aim == Aim::Root && slot != structure.roots[slot.role()].slot && attempt(&others, reads, None).is_some() {
                    slots = others;
                }
            }
            [Some(true), Some(false), None]
                .into_iter()
                .find_map(|is_null| attempt(&slots, reads, is_null))
        })
    }

    /// As many of the pointers as move with one hole.
    fn cursors(
        &self,
        structure: &Related,
        moments: &[Position; 2],
        pointers: &[Pointer],
    ) -> Vec<(Slot, Aim)> {
        let (world, terms) = (self.world(), self.world().terms);
        let hold = |aims: &[(Pointer, Aim)]| {
            (0..2).all(|at| {
                let is_hole = |edge: &Edge| {
                    let met = aims
                        .iter()
                        .map(|(it, aim)| aim.is_met(world, edge, it.slot.role(), it.values[at]));
                    terms.all(met.chain([edge.guard]))
                };
                self.is_certain(
                    &moments[at],
                    terms.any(structure.walks[at].edges.iter().map(is_hole)),
                )
            })
        };
        let mut possible = Vec::new();
        for &pointer in pointers {
            let cells = structure.walks[1]
                .edges
                .iter()
                .map(|it| it.cells[pointer.slot.role()].bits);
            let furthest = cells.filter_map(|it| world.as_word(it)).max().unwrap_or(0);
            let parents = (0..=furthest / POINTER_BYTES).map(|it| Aim::Parent(it * POINTER_BYTES));
            // A pointer to a block passes for one to its first field.
            let is_block = (pointer.values.iter()).all(|it| world.as_word(it.bits) == Some(0));
            let first = is_block.then_some(Aim::Parent(0));
            let aims = [Aim::Node]
                .into_iter()
                .chain(first)
                .chain([Aim::Cell])
                .chain(parents.skip(is_block.into()));
            possible.extend(aims.map(|aim| (pointer, aim)).filter(|it| hold(&[*it])));
        }
        let grown = possible.iter().rev().map(|&seed| {
            possible.iter().fold(vec![seed], |mut chosen, &next| {
                let is_new = chosen.iter().all(|it| it.0.slot != next.0.slot);
                if is_new && hold(&[&chosen[..], &[next]].concat()) {
                    chosen.push(next);
                }
                chosen
            })
        });
        let best = grown.max_by_key(Vec::len).unwrap_or_default();
        best.into_iter().map(|(it, aim)| (it.slot, aim)).collect()
    }
}
