//! Finding the linked structures that a loop walks or rebuilds, and the slots that lead into them.

use keq_claim::bind::Link;
use keq_claim::compare::Edge;
use keq_claim::invariant::{Aim, Fold, Position, Slot, Walked};
use keq_claim::name::Name;
use keq_claim::{Both, Context, Role};
use keq_explore::sameness::same_values;
use keq_explore::{ObjectId, Value};
use keq_ir::POINTER_BYTES;

use crate::induction::learner::Learner;

/// A pointer that stands still on one path may move on another, which is met within so many rounds.
const ROUNDS_OF_NEW_CURSORS: u32 = 4;

/// A slot that leads to the heap at the entry or at the arrival, with its value at each.
#[derive(Clone, Copy)]
struct Pointer {
    slot: Slot,
    values: [Value; 2],
}

/// Two roots that are related at both moments.
struct Structure {
    roots: Both<Pointer>,
    walks: [Walked; 2],
}

impl Pointer {
    fn moves(&self) -> bool {
        self.values[0] != self.values[1]
    }
}

impl Structure {
    fn has(&self, role: Role, id: ObjectId) -> bool {
        let mut blocks = self.walks.iter().flat_map(|it| &it.blocks);
        blocks.any(|it| (it.0, it.2) == (role, id))
    }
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
        if self.rounds < ROUNDS_OF_NEW_CURSORS && self.moving().count() == 2 {
            let size = |all: &[Fold]| all.iter().map(|it| it.pointers.len()).sum::<usize>();
            let others = self.find_folds(arrival);
            if size(&others) > size(&self.folds) {
                return Some(Some(others));
            }
        }
        let (mut folds, mut position, mut has_changed) =
            (self.folds.clone(), arrival.clone(), false);
        for fold in &mut folds {
            while !self.folds_up(fold, &mut position) {
                fold.is_null.take()?;
                has_changed = true;
            }
        }
        Some(has_changed.then_some(folds))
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
        for edge in edges(self.context) {
            while let Some((fold, folded)) = self.next_fold(&edge, &moments) {
                folds.push(fold);
                moments = folded;
            }
        }
        folds
    }

    fn pointers(&self, moments: &[Position; 2], role: Role) -> Vec<Pointer> {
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
                Some(Structure {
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
            let (roots, others): (Vec<_>, Vec<_>) = outer.iter().partition(|it| is_root(it));
            let moves = structure.roots.candidate.moves();
            let mut cursors = self.cursors(structure, moments, &others);
            if !Role::BOTH
                .into_iter()
                .all(|role| cursors.iter().any(|it| it.0.role() == role))
            {
                moves.then(|| cursors.clear())?;
            }
            let roots = roots.iter().map(|it: &Pointer| (it.slot, Aim::Root));
            let mut fold = Fold::new(world, edge.clone(), roots.chain(cursors).collect());
            [Some(true), Some(false), None]
                .into_iter()
                .find_map(|is_null| {
                    fold.is_null = is_null;
                    let mut folded = moments.clone();
                    folded
                        .iter_mut()
                        .all(|it| self.folds_up(&fold, it))
                        .then(|| (fold.clone(), folded))
                })
        })
    }

    /// As many of the pointers as move with one hole.
    fn cursors(
        &self,
        structure: &Structure,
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
        for &pointer in pointers.iter().filter(|it| it.moves()) {
            let cells = structure.walks[1]
                .edges
                .iter()
                .map(|it| it.cells[pointer.slot.role()].bits);
            let furthest = cells.filter_map(|it| world.as_word(it)).max().unwrap_or(0);
            let parents = (0..=furthest / POINTER_BYTES).map(|it| Aim::Parent(it * POINTER_BYTES));
            let aims = [Aim::Node, Aim::Cell].into_iter().chain(parents);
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
