//! The outcome table for a shared memory.
//!
//! It leaves out the inputs on which the reference is undefined, unless it leaves memory that its caller
//! was said to pass. Where the reference has a pointer that is null or misaligned for its type, the
//! candidate may have such a one too, and is judged by what it then does.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use keq_budget::Work;
use keq_explore::shared::{Log, Usage};
use keq_explore::{End, Limits, Path, State, explore};
use keq_ir::{Fault, OnUndefined, Span, Stop};
use keq_solver::Effort;
use keq_terms::Term;

use super::coverage::{Offence, Trespass, of_publications, of_touches};
use crate::inputs::Harness;
use crate::invariant::Position;
use crate::pairing::{Topic, stop_phrase};
use crate::run::{Kind, Outcome};
use crate::{Both, Cause, Checked, Context, Obstacle, Refusal, Role};

/// The most rounds that a loop may make without the other side seeing any.
const SILENT_ROUNDS: u32 = 1 << 14;
/// One question gets one in so many parts of the work that is left, and no less than the second.
const QUESTION_PARTS: u32 = 8;
const LEAST_QUESTION: Work = Work::milliseconds(50);

/// Judges the paths of a pair, or without a harness those of two functions on any arguments.
pub struct Judge<'j, 'w> {
    pub context: &'j Context<'w>,
    harness: Option<&'j Harness>,
    /// Some input may take both sides to an end.
    pub has_end: Cell<bool>,
}

/// Where both sides have come to from one place, and what they have done on the way.
#[derive(Clone)]
pub struct Meeting {
    pub position: Position,
    stretch: Rc<Stretch>,
}

#[derive(Default)]
struct Stretch {
    logs: Both<Log>,
    /// The candidate's touches are covered, on every input of interest.
    is_covered: bool,
    strays: OnceCell<Term>,
}

impl Stretch {
    fn followed_by(&self, role: Role, later: Log) -> Self {
        let mut logs = self.logs.clone();
        if self.is_covered {
            logs.candidate.touches.clear();
            logs.candidate.flaws.clear();
        }
        logs[role].touches.extend(later.touches);
        logs[role].publications.extend(later.publications);
        logs[role].typed.extend(later.typed);
        logs[role].flaws.extend(later.flaws);
        logs[role].is_packed |= later.is_packed;
        Self {
            logs,
            ..Self::default()
        }
    }
}

impl<'j, 'w> Judge<'j, 'w> {
    pub fn new(context: &'j Context<'w>, harness: Option<&'j Harness>) -> Self {
        Self {
            context,
            harness,
            has_end: Cell::new(false),
        }
    }

    /// What the next question may cost.
    pub fn effort(&self) -> Effort {
        let budget = self.context.world.budget();
        Effort::Within(
            budget
                .share(QUESTION_PARTS)
                .max(budget.at_most(LEAST_QUESTION)),
        )
    }

    /// Runs both sides on from these states, for the inputs that meet `condition`, and judges the ends.
    /// Gives what remains.
    pub fn step(&self, states: Both<State>, condition: Term) -> Checked<Vec<Meeting>> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        // No node makes the inputs anew.
        let condition = terms.all(
            self.harness
                .map(|it| it.assumed)
                .into_iter()
                .chain([condition]),
        );
        world.begin_stretch();
        world.take_log();
        let (paths, reference) = self.run(Role::Reference, states.reference, condition)?;
        let theirs = self.of_interest(paths)?;
        let known = terms.any(theirs.iter().map(|it| it.condition));
        let (own, candidate) = world.knowing(known, || {
            self.run(Role::Candidate, states.candidate, condition)
        })?;
        let mut stretch = Stretch {
            logs: Both::new(reference, candidate),
            ..Stretch::default()
        };
        stretch.is_covered = self.are_impossible(known, &self.trespasses(&stretch, false));
        self.pair_up(&theirs, own, &Rc::new(stretch), terms.truth(true))
    }

    /// Runs one side on.
    pub fn advance(&self, from: &Meeting, role: Role) -> Checked<Vec<Meeting>> {
        let Position { sides, condition } = &from.position;
        let state = from
            .position
            .state(role)
            .ok_or_else(|| self.out_of_step(from))?;
        self.context.world.take_log();
        let (paths, log) = self.run(role, state.clone(), *condition)?;
        let stretch = Rc::new(from.stretch.followed_by(role, log));
        match role {
            Role::Reference => self.pair_up(
                &self.of_interest(paths)?,
                sides.candidate.paths.clone(),
                &stretch,
                *condition,
            ),
            Role::Candidate => self.pair_up(
                std::slice::from_ref(&sides.reference),
                paths,
                &stretch,
                *condition,
            ),
        }
    }

    /// Changes the sides' states in a way that may publish objects, and that their runs cannot tell.
    pub fn change(
        &self,
        from: &Meeting,
        mut change: impl FnMut(Role, &mut State) -> Result<(), &'static str>,
    ) -> Checked<Meeting> {
        let (world, mut meeting) = (&self.context.world, from.clone());
        for role in Role::BOTH {
            let condition = meeting.position.condition;
            let state = meeting
                .position
                .state_mut(role)
                .ok_or_else(|| self.out_of_step(from))?;
            world.take_log();
            state.assume_only(world, condition);
            change(role, state)
                .map_err(|what| self.context.unsupported(role, what, state.span()))?;
            meeting.position.condition = state.condition();
            let log = world.take_log();
            if !log.publications.is_empty() {
                meeting.stretch = meeting.stretch.followed_by(role, log).into();
            }
        }
        Ok(meeting)
    }

    fn run(&self, role: Role, mut state: State, condition: Term) -> Checked<(Vec<Path>, Log)> {
        let (context, world) = (self.context, &self.context.world);
        state.assume_only(world, condition);
        let limits = Limits {
            cuts_all: true,
            ..Limits::unrolling(SILENT_ROUNDS, context.options.unwind.min(4))
        };
        let paths = match self.harness {
            Some(harness) => {
                let outcomes = context.outcomes(harness, role, state, &limits)?;
                outcomes.into_iter().flat_map(|it| it.paths).collect()
            }
            None => explore(world, state, &limits).map_err(|it| context.exhausted(it))?,
        };
        Ok((paths, world.take_log()))
    }

    /// Whether the inputs are left out on which the reference takes this path.
    pub fn leaves_out(&self, path: &Path) -> bool {
        let (context, world) = (self.context, &self.context.world);
        let End::Stopped(Stop::Undefined(fault)) = path.end else {
            return Kind::of(&path.end) == Kind::OutOfMemory;
        };
        let is_denied = context.options.on_undefined == Some(OnUndefined::Deny)
            && matches!(fault, Fault::Overflow | Fault::Shift);
        let may_be_padding =
            fault == Fault::Uninitialised && world.may_have_read_padding(Role::Reference.program());
        let leaves = |harness| !world.is_false(context.path_leaves_extent(harness, path));
        let is_outside = self.harness.is_some_and(leaves) && !context.options.excludes_undefined();
        !(is_denied || may_be_padding || is_outside)
    }

    /// The reference's outcomes that the candidate must agree with. Any other must be left out, or impossible.
    fn of_interest(&self, mut paths: Vec<Path>) -> Checked<Vec<Outcome>> {
        let (context, world) = (self.context, &self.context.world);
        paths.retain(|it| !self.leaves_out(it));
        let is_lost = |it: &mut Path| match &it.end {
            End::Stopped(Stop::Undefined(fault)) => !fault.is_recoverable(),
            end => matches!(
                Kind::of(end),
                Kind::Unsupported | Kind::CutOff | Kind::Diverges
            ),
        };
        for path in Vec::from_iter(paths.extract_if(.., is_lost)) {
            if !world.rules_out(&[path.condition], path.trigger, self.effort()) {
                return Err(self.lost(Role::Reference, &path));
            }
        }
        Ok(context.group(paths))
    }

    fn lost(&self, role: Role, path: &Path) -> Refusal {
        let (context, span) = (self.context, path.span.clone());
        if let Some(name) = &path.uncovered {
            context.unproven_callee.replace(Some(name.clone()));
            return Refusal::Inconclusive(Obstacle {
                cause: Cause::Unsupported,
                headline: format!("it calls `{name}`, which is not proven"),
                role: None,
                places: Vec::from_iter(span.map(|it| (it, "called here".into()))),
                help: Vec::new(),
            });
        }
        let what = match &path.end {
            End::Stopped(Stop::Unsupported(what)) => what,
            End::Stopped(Stop::Undefined(Fault::Uninitialised)) => {
                "a use of what may be an input's padding"
            }
            End::Stopped(Stop::Undefined(_)) => {
                return Refusal::Inconclusive(Obstacle {
                    cause: Cause::Extent,
                    headline: format!(
                        "{} may leave the memory that its caller passes",
                        context.title(role)
                    ),
                    role: None,
                    places: Vec::from_iter(span.map(|it| (it, "here".into()))),
                    help: vec![format!(
                        "a struct whose layouts differ is apart from all other memory; say what keeps C within it with {}, or leave such inputs out with {}",
                        context.words().requires,
                        context.words().exclude_ub
                    )],
                });
            }
            End::CutOff(None) => "a recursion through a function that has no proven pair",
            _ => "a loop that touches no shared memory, and may not end",
        };
        context.unsupported(role, what, span)
    }

    /// One bit: the reference has had a pointer that is null, or misaligned for its type.
    fn strays(&self, stretch: &Stretch) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let log = &stretch.logs.reference;
        let strays = |&(path, address, align): &(Term, Term, u64)| {
            let is_aligned = world.is_aligned(address, if log.is_packed { 1 } else { align });
            terms.and(
                path,
                terms.or(world.is_zero(address), terms.not(is_aligned)),
            )
        };
        *(stretch.strays).get_or_init(|| terms.any(log.typed.iter().map(strays)))
    }

    /// One bit: nothing is asked of the candidate on this path.
    fn waiver(&self, reference: &Outcome, own: &Path) -> Term {
        let context = self.context;
        match &own.end {
            End::Stopped(Stop::Abort(_))
                if own.calls.exit.is_none() && context.options.debug_assertions =>
            {
                let has_recovered = context.has_recovered(reference);
                context
                    .has_excused_a_panic
                    .update(|it| it || !context.world.is_false(has_recovered));
                has_recovered
            }
            _ => context.world.terms.truth(false),
        }
    }

    fn pair_up(
        &self,
        theirs: &[Outcome],
        own: Vec<Path>,
        stretch: &Rc<Stretch>,
        known: Term,
    ) -> Checked<Vec<Meeting>> {
        let (world, terms, mut open) = (&self.context.world, self.context.world.terms, Vec::new());
        for reference in theirs {
            let judged = |it: &Path| terms.and(it.condition, terms.not(self.waiver(reference, it)));
            let all = Vec::from_iter(own.iter().map(|it| (it, judged(it))));
            let (before, mut together) = (terms.and(known, reference.condition), Vec::new());
            self.find_possible(before, &all, &mut together);
            let is_alone = together.len() == 1;
            for (path, condition) in together {
                let candidate = Outcome {
                    kind: Kind::of(&path.end),
                    condition: path.condition,
                    paths: vec![path.clone()],
                };
                let position = Position {
                    condition: terms.and(before, condition),
                    sides: Both::new(reference.clone(), candidate),
                };
                let kinds = position.sides.as_ref().map(|it| it.kind);
                let is_void = |effort| {
                    let triggers = [path.trigger, reference.paths[0].trigger];
                    world.rules_out(&[position.condition], path.trigger, Effort::Brief)
                        || world.rules_out(
                            &[position.condition],
                            terms.all(
                                triggers
                                    .into_iter()
                                    .take(1 + usize::from(reference.paths.len() == 1)),
                            ),
                            effort,
                        )
                };
                let meeting = Meeting {
                    position: position.clone(),
                    stretch: stretch.clone(),
                };
                match (kinds.reference, kinds.candidate) {
                    (Kind::Returns, Kind::Returns) | (Kind::Aborts, Kind::Aborts) => {
                        self.end(&meeting)
                            .or_else(|why| is_void(self.effort()).then_some(()).ok_or(why))?;
                    }
                    (Kind::Undefined, Kind::Aborts | Kind::Undefined) => {}
                    (Kind::AtCut, Kind::AtCut) if is_alone => open.push(meeting),
                    _ if is_void(self.effort()) => {}
                    (_, Kind::Unsupported | Kind::CutOff | Kind::Diverges) => {
                        return Err(self.lost(Role::Candidate, path));
                    }
                    (Kind::AtCut, _) | (_, Kind::AtCut) => open.push(meeting),
                    _ => return Err(self.out_of_step(&meeting)),
                }
            }
            if world.is_spent() {
                return Err(self
                    .context
                    .timed_out("whether the sides do the same steps"));
            }
        }
        Ok(open)
    }

    /// Adds those that logic alone does not rule out. Most are, so they are tried together.
    fn find_possible<'p>(
        &self,
        before: Term,
        all: &[(&'p Path, Term)],
        found: &mut Vec<(&'p Path, Term)>,
    ) {
        let world = &self.context.world;
        let any = world.terms.any(all.iter().map(|it| it.1));
        match all {
            _ if world
                .solver()
                .refutes_by_logic(&[before, any], world.budget()) => {}
            [only] => found.push(*only),
            _ => (all.chunks(all.len().div_ceil(2)))
                .for_each(|half| self.find_possible(before, half, found)),
        }
    }

    /// Those of the candidate's touches and pointers.
    fn trespasses(&self, stretch: &Stretch, looks_further: bool) -> Vec<Trespass> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let flaws = stretch
            .logs
            .candidate
            .flaws
            .iter()
            .map(|(path, when, span)| Trespass {
                path: terms.and(*path, terms.not(self.strays(stretch))),
                when: *when,
                kind: Offence::Flaw,
                span: span.clone(),
            });
        flaws
            .chain(of_touches(world, stretch.logs.as_ref(), looks_further))
            .collect()
    }

    fn are_impossible(&self, known: Term, all: &[Trespass]) -> bool {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let any = terms.any(all.iter().map(|it| terms.and(it.path, it.when)));
        world.is_false(any)
            || world
                .solver()
                .refutes_by_logic(&[known, any], world.budget())
    }

    /// What must hold of the way to a meeting, wherever the proof goes on from there.
    pub fn check_stretch(&self, meeting: &Meeting) -> Checked {
        let (world, stretch) = (&self.context.world, &meeting.stretch);
        let Position { sides, condition } = &meeting.position;
        let (logs, [reference, candidate]) = (
            stretch.logs.as_ref(),
            Role::BOTH.map(|it| self.context.title(it)),
        );
        let mut all = of_publications(world, logs);
        if !stretch.is_covered {
            all.extend(self.trespasses(stretch, true));
        }
        all.push(Trespass {
            path: *condition,
            when: self.context.recovers_alone(sides.as_ref()),
            kind: Offence::Arithmetic,
            span: sides.candidate.paths[0].span.clone(),
        });
        let is_possible =
            |it: &&Trespass| !world.rules_out(&[*condition, it.path], it.when, self.effort());
        let open = Some(&all).filter(|all| !self.are_impossible(*condition, all));
        let Some(found) = open.and_then(|all| all.iter().find(is_possible)) else {
            return Ok(());
        };
        let what = match found.kind {
            Offence::Block => {
                "a block that both make may start with other contents, or be less aligned".into()
            }
            Offence::Touch(Usage::Read) => {
                format!("{candidate} may read memory that {reference} does not touch")
            }
            Offence::Touch(Usage::Write) => {
                format!("{candidate} may write memory that {reference} does not")
            }
            Offence::Touch(_) => {
                format!("{candidate} may form a pointer that {reference} does not")
            }
            Offence::Flaw => format!("{candidate} may use a pointer that is null or misaligned"),
            Offence::Arithmetic => format!("{candidate} may be undefined where {reference} is not"),
        };
        Err(self.discord(&what, Both::new(None, found.span.clone())))
    }

    /// Shows that both sides have left the shared memory alike, and made the same calls.
    pub fn check_level(&self, meeting: &Meeting) -> Checked {
        let (world, position) = (&self.context.world, &meeting.position);
        let (known, effort) = ([position.condition], self.effort());
        let calls = position.sides.as_ref().map(Outcome::calls);
        let are_equal = |both: Both<Option<Term>>| {
            (both.reference.zip(both.candidate))
                .is_none_or(|(a, b)| world.are_equal(&known, a, b, effort))
        };
        let shared = Both::from_fn(|role| position.memory(role)?.shared.as_ref());
        let what =
            if !(are_equal(calls.map(|it| it.trace)) && are_equal(calls.map(|it| it.farewell))) {
                "they may make different calls, or make them on different memory"
            } else if !are_equal(shared.map(|it| Some(it?.epoch))) {
                "they may make or free different blocks"
            } else if (shared.reference.zip(shared.candidate)).is_some_and(|(a, b)| {
                !world.have_same_contents(&known, a.contents, b.contents, effort)
            }) {
                "they may leave different values in memory"
            } else {
                return Ok(());
            };
        Err(self.discord(what, places(meeting)))
    }

    fn end(&self, meeting: &Meeting) -> Checked {
        let (context, world, terms) = (self.context, &self.context.world, self.context.world.terms);
        self.check_level(meeting)?;
        self.check_stretch(meeting)?;
        self.has_end.set(true);
        let Position { sides, condition } = &meeting.position;
        let differ = || self.discord("their results may differ", places(meeting));
        let results = Both::try_from_fn(|role| {
            Ok(&sides[role]
                .memory()
                .and_then(|it| it.shared.as_ref())
                .ok_or(())?
                .results)
        });
        let Ok::<Both<&Vec<Term>>, ()>(results) = results else {
            return Ok(());
        };
        let are_equal = |(&a, &b): (&Term, &Term)| {
            let width = terms.width(a).max(terms.width(b));
            let [a, b] = [a, b].map(|it| terms.zero_extend(it, width));
            world.are_equal(&[*condition], a, b, self.effort())
        };
        if !results.map(Vec::len).is_same()
            || !results
                .reference
                .iter()
                .zip(results.candidate)
                .all(are_equal)
        {
            return Err(differ());
        }
        let Some(harness) = self.harness else {
            return Ok(());
        };
        let mut sides = sides.clone();
        sides.candidate.paths[0].has_recovered = terms.truth(false);
        for question in context.questions_for(harness, Both::twice(0), sides.as_ref()) {
            let (&claim, premises) = question.assertions.split_last().expect("it asks something");
            if !world.rules_out(&[premises, &[*condition]].concat(), claim, self.effort()) {
                return Err(match question.topic {
                    Topic::Doubt(why) => self.discord(&why, places(meeting)),
                    _ => self.discord(
                        "their results or their arguments' own memory may differ",
                        places(meeting),
                    ),
                });
            }
        }
        Ok(())
    }

    /// Other code may have been given a raw pointer's own struct before, which is apart from all that it
    /// is taken to change.
    pub fn check_apart(&self) -> Checked {
        let (context, calls) = (self.context, self.context.world.reliances());
        let mut own = context
            .sides
            .candidate
            .parameters
            .iter()
            .filter(|it| it.reach.is_some());
        match own
            .next()
            .filter(|_| calls.calls_back || !calls.external.is_empty())
        {
            None => Ok(()),
            Some(parameter) => Err(crate::obstacle(
                Cause::Unsupported,
                format!(
                    "the sides lay out `*{}` differently, and call code that may change it",
                    parameter.name
                ),
                "give the struct C's layout, with `#[repr(C)]`",
            )),
        }
    }

    /// For sides that have come to places which do not go together.
    pub fn out_of_step(&self, meeting: &Meeting) -> Refusal {
        let words = Both::from_fn(|role| {
            let end = &meeting.position.sides[role].paths[0].end;
            let phrase = match end {
                End::AtCut(_) => "goes on in a loop".into(),
                End::Returned(_) => "returns".into(),
                _ => stop_phrase(end).unwrap_or_default(),
            };
            format!("{} {phrase}", self.context.title(role))
        });
        self.discord(
            &format!(
                "it may be that {} where {}",
                words.candidate, words.reference
            ),
            places(meeting),
        )
    }

    /// For states at the heads of two loops that no invariant was found for.
    pub fn unrelated(&self, meeting: &Meeting) -> Refusal {
        self.discord(
            "the variables of two loops could not be related",
            places(meeting),
        )
    }

    fn discord(&self, what: &str, spans: Both<Option<Span>>) -> Refusal {
        let context = self.context;
        if context.world.is_spent() {
            return context.timed_out("whether the sides do the same steps");
        }
        let place = |role: Role| {
            Some((
                spans[role].clone()?,
                format!("{} is here", context.title(role)),
            ))
        };
        Refusal::Inconclusive(Obstacle {
            cause: Cause::Unsupported,
            headline: format!("the sides were not shown to do the same steps: {what}"),
            role: None,
            places: [Role::Candidate, Role::Reference]
                .into_iter()
                .filter_map(place)
                .collect(),
            help: vec![format!(
                "bare raw pointers may lead anywhere, so such a pair is proven step by step; keep the order of the reference's accesses and loops, or say how far each pointer reaches with {}",
                context.words().len
            )],
        })
    }
}

fn places(meeting: &Meeting) -> Both<Option<Span>> {
    meeting
        .position
        .sides
        .as_ref()
        .map(|it| it.paths[0].span.clone())
}
