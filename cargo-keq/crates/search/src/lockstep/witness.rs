//! Looking for a small heap on which two sides with a shared memory differ.
//!
//! Loops are unrolled and calls are entered. Each pointer that the reference follows is put in a
//! [zone](zones): first one of its own, then any, and last near another pointer's place.

use std::sync::Arc;

use keq_claim::inputs::Harness;
use keq_claim::run::{Kind, Outcome};
use keq_claim::table::Ruling;
use keq_claim::{Both, Context, Pair, Role, Setup, Turn};
use keq_explain::witness::{Heap, confirm_on_heap};
use keq_explain::{Counterexample, Finding, Replay, Verdict};
use keq_explore::shared::{Aim, Log, Touch, Usage, zones};
use keq_explore::{CallSite, Limits, Overseer, Path, ProgramId, StandIn, World};
use keq_ir::{FunctionId, Op, POINTER_BITS, TypeKind};
use keq_solver::{Answer, Effort};
use keq_terms::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use super::callees::pairs_of;
use crate::prover::Prover;

/// No access is further from the pointer that it starts from.
const REACH: u64 = 1 << 15;
/// Pointers that share a block are no further apart.
const NEAR: u64 = 32;
/// So many models are run before it gives up.
const MOST_RUNS: usize = 6;

/// Takes pointers to paired functions for the same.
struct Namer<'n>(&'n Pair<'n>);

impl Overseer for Namer<'_> {
    fn stand_in(&self, _: &World, _: &CallSite) -> Option<StandIn> {
        None
    }

    fn review(&self, _: &World, _: ProgramId, _: &mut Vec<Path>) {}

    fn common_name(&self, program: ProgramId, function: FunctionId) -> Option<Arc<str>> {
        let callees = pairs_of(self.0, Role::of(program), function)
            .into_iter()
            .next()?;
        let first = pairs_of(self.0, Role::Reference, callees.reference)
            .into_iter()
            .next()?;
        Some(first.name)
    }
}

/// The finding if there is a counterexample, and else whether longer runs may have one. `declared` is the
/// pair with its pointers.
pub(super) fn search(
    pair: &Pair,
    declared: &Pair,
    turn: &Turn,
    (aim, depth): (Aim, u32),
    native: &mut dyn Replay,
) -> Result<Finding, bool> {
    let (terms, namer) = (pair.options.terms(), Namer(pair));
    let setup = Setup {
        overseer: Some(&namer),
        sharing: Some(aim),
        ..Setup::inlined(pair, &terms, turn)
    };
    let finding = setup.run(|context| {
        let (_, harness) = context.whole_case().map_err(|_| false)?;
        let found = Hunt::new(context, &harness, declared, depth)
            .ok_or(false)?
            .run(native)?;
        Ok(Prover::new(context, native).finding(None, Verdict::NotEquivalent(Box::new(found))))
    });
    finding.unwrap_or(Err(false))
}

struct Hunt<'h, 'w> {
    context: &'h Context<'w>,
    harness: &'h Harness,
    declared: &'h Pair<'h>,
    outcomes: Both<Vec<Outcome>>,
    logs: Both<Log>,
    /// The pointer from which each address was computed.
    bases: FxHashMap<Term, Term>,
}

impl<'h, 'w> Hunt<'h, 'w> {
    fn new(
        context: &'h Context<'w>,
        harness: &'h Harness,
        declared: &'h Pair<'h>,
        depth: u32,
    ) -> Option<Self> {
        let limits = Limits::unrolling(context.options.unwind, depth);
        let runs = Both::try_from_fn(|role| {
            context.world.take_log();
            let outcomes = context.outcomes(harness, role, context.start(harness, role)?, &limits);
            outcomes.map(|it| (it, context.world.take_log()))
        });
        let Both {
            reference,
            candidate,
        } = runs.ok()?;
        let (logs, mut bases) = (Both::new(reference.1, candidate.1), FxHashMap::default());
        for touch in logs.reference.touches.iter().chain(&logs.candidate.touches) {
            // A pointer that is moved back comes to one that is older.
            if let Usage::Form(base) = touch.usage
                && base < touch.address
            {
                bases.entry(touch.address).or_insert(base);
            }
        }
        let outcomes = Both::new(reference.0, candidate.0);
        Some(Self {
            context,
            harness,
            declared,
            outcomes,
            logs,
            bases,
        })
    }

    fn root(&self, mut address: Term) -> Term {
        while let Some(&base) = self.bases.get(&address) {
            address = base;
        }
        address
    }

    /// The inputs that are pointers: the parameters, and those that either side follows.
    fn pointers(&self) -> Vec<Term> {
        let terms = self.context.world.terms;
        let touches = self
            .logs
            .reference
            .touches
            .iter()
            .chain(&self.logs.candidate.touches);
        let mut pending = Vec::from_iter(touches.map(|it| it.address));
        pending.extend(self.parameters().into_iter().map(|it| it.1));
        let (mut seen, mut all) = (FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop().map(|it| self.root(it)) {
            match terms.structure(term) {
                _ if !seen.insert(term) => {}
                _ if terms.callee(term).is_some() => all.push(term),
                (Some(Op::Select), arms) => pending.extend(&arms[1..]),
                (None, only) if only.len() == 1 && terms.width(only[0]) == POINTER_BITS => {
                    pending.extend(only)
                }
                _ => {}
            }
        }
        all.sort_unstable();
        all
    }

    /// The index and the value of each parameter that is an address.
    fn parameters(&self) -> Vec<(usize, Term)> {
        let (context, harness) = (self.context, self.harness);
        let value = |index: usize| {
            let object = context.object(
                &harness.memory.candidate,
                harness.arguments.candidate[index],
            );
            (index, object.contents.read_at(&context.world, 0, 8).bits)
        };
        let all = context.sides.candidate.parameters.iter().enumerate();
        all.filter(|it| it.1.ty.declaration.address.is_some())
            .map(|it| value(it.0))
            .collect()
    }

    /// The ways to place the pointers, the plainest first.
    fn placements(&self) -> Vec<Term> {
        let (world, terms, pointers) = (
            &self.context.world,
            self.context.world.terms,
            self.pointers(),
        );
        let is_within = |term, first: u64, count: u64| {
            terms.less(terms.sub(term, world.word(first)), world.word(count))
        };
        let part = |pointer, low, width| {
            terms.zero_extend(terms.extract(pointer, low, width), POINTER_BITS)
        };
        let zone = |pointer| part(pointer, zones::BITS, POINTER_BITS - zones::BITS);
        let anywhere = |slack: u64| {
            terms.all(pointers.iter().map(|&it| {
                let is_near = is_within(part(it, 0, zones::BITS), zones::MIDDLE, slack);
                let is_placed = terms.and(is_within(zone(it), zones::FIRST, 256), is_near);
                terms.or(world.is_zero(it), is_placed)
            }))
        };
        // Which pointers overlap is not known before they are followed, so these never do.
        let options = &self.declared.options;
        let is_exclusive = |index: usize| {
            let is_restrict = |side: &keq_ir::Side| matches!(side.parameters.get(index).map(|it| &it.ty.kind), Some(TypeKind::Pointer(it)) if it.is_restrict);
            let name = &self.context.sides.candidate.parameters[index].name;
            is_restrict(self.declared.reference.side)
                || options.disjoint.iter().any(|it| it.contains(name))
        };
        let exclusive = self
            .parameters()
            .into_iter()
            .filter(|it| is_exclusive(it.0));
        let apart = terms.all(exclusive.flat_map(|(_, own)| {
            let others = pointers.iter().filter(move |&&it| it != own);
            others.map(move |&it| {
                terms.or(
                    world.is_zero(own),
                    terms.not(terms.equal(zone(own), zone(it))),
                )
            })
        }));
        let slacks = match world.aim() {
            Some(Aim::Tree) => &[1][..],
            _ => &[1, NEAR],
        };
        Vec::from_iter(slacks.iter().map(|&it| terms.and(anywhere(it), apart)))
    }

    /// One bit: the reference stays near its pointers, and frees only what it has not used further down.
    fn is_small(&self) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let is_small = |touch: &Touch| {
            let distance = terms.sub(touch.address, self.root(touch.address));
            let mut all = vec![
                terms.less(
                    terms.add(distance, world.word(REACH)),
                    world.word(2 * REACH),
                ),
                terms.less(touch.length, world.word(REACH)),
            ];
            if touch.usage == Usage::Free {
                all.push(terms.less(world.size_of_block(touch.address), world.word(REACH)));
            }
            world.implies(touch.condition, terms.all(all))
        };
        let touches = self
            .logs
            .reference
            .touches
            .iter()
            .filter(|it| !matches!(it.usage, Usage::Form(_)));
        let blocks = self.logs.reference.publications.iter();
        let blocks = blocks
            .map(|it| world.implies(it.condition, terms.less(it.object.size, world.word(REACH))));
        terms.all(touches.map(is_small).chain(blocks))
    }

    /// One bit: one of the first's touches of this kind has none of the second's that `matches` it.
    fn is_unmatched(
        &self,
        [own, other]: [Role; 2],
        is_such: impl Fn(Usage) -> bool,
        matches: impl Fn(&Touch, &Touch) -> Term,
    ) -> Term {
        let (terms, is_such) = (self.context.world.terms, &is_such);
        let of = |role: Role| {
            self.logs[role]
                .touches
                .iter()
                .filter(move |it| is_such(it.usage))
        };
        terms.any(of(own).map(|own| {
            let is_matched =
                terms.any(of(other).map(|it| terms.and(it.condition, matches(own, it))));
            terms.and(own.condition, terms.not(is_matched))
        }))
    }

    /// One bit: the candidate touches bytes that the reference does not.
    fn trespasses(&self) -> Term {
        let terms = self.context.world.terms;
        let is_access = |it| matches!(it, Usage::Read | Usage::Write);
        self.is_unmatched(
            [Role::Candidate, Role::Reference],
            is_access,
            |own, theirs| terms.less(terms.sub(own.address, theirs.address), theirs.length),
        )
    }

    /// One bit: they leave the shared memory differently.
    fn leave_differently(&self, outcomes: Both<&Outcome>) -> Option<Term> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let shared = Both::try_from_fn(|role| {
            outcomes[role]
                .memory()
                .and_then(|it| it.shared.as_ref())
                .ok_or(())
        })
        .ok()?;
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        let anywhere = terms.variable("#compared byte", POINTER_BITS, keq_terms::Reading::Unsigned);
        for touch in Role::BOTH
            .iter()
            .flat_map(|&it| &self.logs[it].touches)
            .filter(|it| it.usage == Usage::Write)
        {
            let (address, length, is_inside) = match world.as_word(touch.length) {
                Some(length @ (1 | 2 | 4 | 8)) => (touch.address, length, terms.truth(true)),
                _ => (
                    terms.add(touch.address, anywhere),
                    1,
                    terms.less(anywhere, touch.length),
                ),
            };
            if seen.insert((address, length, touch.condition)) {
                let left = shared.map(|it| world.read_whole(it.contents, address, length));
                all.push(terms.all([
                    touch.condition,
                    is_inside,
                    terms.not(terms.equal(left.reference, left.candidate)),
                ]));
            }
        }
        for roles in [Role::BOTH, [Role::Candidate, Role::Reference]] {
            all.push(self.is_unmatched(
                roles,
                |it| it == Usage::Free,
                |a, b| terms.equal(a.address, b.address),
            ));
        }
        for theirs in self
            .logs
            .reference
            .publications
            .iter()
            .filter(|it| world.is_on_heap(it.id))
        {
            for own in self
                .logs
                .candidate
                .publications
                .iter()
                .filter(|it| it.address == theirs.address)
            {
                let read =
                    |it: &keq_explore::shared::Publication| it.object.read(world, anywhere, 1);
                let differs = terms.all([
                    terms.less(anywhere, theirs.object.size),
                    world.is_initialised(read(theirs)),
                    terms.not(terms.equal(read(theirs).bits, read(own).bits)),
                ]);
                let is_uneven = terms.not(terms.equal(theirs.object.size, own.object.size));
                all.push(terms.all([
                    theirs.condition,
                    own.condition,
                    terms.or(differs, is_uneven),
                ]));
            }
        }
        Some(terms.any(all))
    }

    /// The ways in which the outcomes may differ, each with whether the heap must hold no more than the
    /// reference touches.
    fn differences(&self, outcomes: Both<&Outcome>) -> Vec<(Term, bool)> {
        let (context, terms) = (self.context, self.context.world.terms);
        let is_judged = terms.not(context.is_waived(self.harness, outcomes));
        let mut all = match context.look_up(self.harness, outcomes, false) {
            Ruling::Differ(_) => vec![(terms.truth(true), false)],
            Ruling::Compare(found) if outcomes.reference.kind == Kind::Returns => {
                let own = terms.any(
                    found
                        .mismatches
                        .iter()
                        .filter(|it| !it.is_stray)
                        .map(|it| it.when),
                );
                let shared = self.leave_differently(outcomes).map(|it| (it, false));
                [(own, false)]
                    .into_iter()
                    .chain(shared)
                    .chain([(self.trespasses(), true)])
                    .collect()
            }
            _ => Vec::new(),
        };
        all.iter_mut()
            .for_each(|it| it.0 = terms.and(is_judged, it.0));
        all.retain(|it| !context.world.is_false(it.0));
        all
    }

    /// The error says whether longer runs may differ.
    fn run(&self, native: &mut dyn Replay) -> Result<Counterexample, bool> {
        let (context, world, terms) = (self.context, &self.context.world, self.context.world.terms);
        // A run has no answers for other code.
        let is_plain = |it: &&Outcome| !it.calls().trace.is_some_and(|it| world.is_event(it));
        let is_defined = |it: &&Outcome| matches!(it.kind, Kind::Returns | Kind::Aborts);
        let mut questions = Vec::new();
        for reference in self
            .outcomes
            .reference
            .iter()
            .filter(is_defined)
            .filter(is_plain)
        {
            for candidate in self.outcomes.candidate.iter().filter(is_plain) {
                let (outcomes, both) = (
                    Both::new(reference, candidate),
                    terms.and(reference.condition, candidate.condition),
                );
                if !world.solver().refutes_by_logic(&[both], world.budget()) {
                    let each = self.differences(outcomes).into_iter();
                    questions
                        .extend(each.map(|(when, is_tight)| (outcomes, [both, when], is_tight)));
                }
            }
        }
        // A fault of the candidate's may be one that its reference has too, so it says the least.
        questions.sort_by_key(|it| (it.2, it.0.candidate.kind == Kind::Undefined));
        let (realistic, mut runs) = (terms.and(self.harness.certain, self.is_small()), 0);
        let placements = self.placements();
        for (round, placement) in placements.iter().enumerate() {
            for (index, &(outcomes, question, is_tight)) in questions.iter().enumerate() {
                let all = [&[*placement, realistic], &question[..]].concat();
                let left = (questions.len() - index).min(4) * (placements.len() - round).min(2);
                let Answer::Satisfiable(model) =
                    world.solve(&all, Effort::Within(world.share(left as u32)))
                else {
                    continue;
                };
                let small = world.solver().shrink(&all, &model, world.share(4));
                let heap = Heap {
                    logs: self.logs.as_ref(),
                    is_tight,
                    declared: self.declared.candidate.side,
                };
                let paths = outcomes.map(|it| it.taken(terms, &small).clone());
                if let Some(found) =
                    confirm_on_heap(context, self.harness, (small, paths), &heap, native)
                {
                    return Ok(found);
                }
                runs += 1;
                if runs == MOST_RUNS {
                    return Err(true);
                }
            }
        }
        let is_cut_off = |role: Role| self.outcomes[role].iter().any(|it| it.kind == Kind::CutOff);
        Err(Role::BOTH.into_iter().any(is_cut_off))
    }
}
