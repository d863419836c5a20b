//! What a worker does with one pair: opens both programs, checks them, and replays.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Display;
use std::hash::Hash;
use std::path::PathBuf;
use std::time::Duration;

use keq_check::{Cause, Options, Pair, Role, Subject, Verdict};
use keq_front_c::Compiled;
use keq_front_rust::{Build, Checks, Route};
use keq_ir::{Execution, Fault, Image, Linked, Program};
use keq_replay::{Code, Replayer};
use serde::{Deserialize, Serialize};

use crate::foreign::ForeignCode;
use crate::outcome::Outcome;
use crate::pool::Clock;

/// How long a native run may take before it counts as endless.
const REPLAY_LIMIT: Duration = Duration::from_secs(2);

/// A pair whose C, if it has any, is compiled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub rust: keq_front_rust::Pair,
    pub c: Option<Compiled>,
    pub options: Options,
    /// `target/keq`.
    pub directory: PathBuf,
}

/// A task, and the way to read its Rust.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub route: Route,
}

/// The programs that earlier jobs opened.
#[derive(Default)]
pub struct Engine {
    rust: HashMap<(String, Route), (Build, Box<dyn Program>)>,
    c: HashMap<keq_front_c::Unit, Box<dyn Program>>,
}

impl Engine {
    pub fn run(&mut self, job: &Job, clock: &Clock) -> Outcome {
        self.check(job, clock).unwrap_or_else(|outcome| *outcome)
    }

    fn check(&mut self, job: &Job, clock: &Clock) -> Result<Outcome, Box<Outcome>> {
        let Job { task, route } = job;
        let krate = &task.rust.krate;
        let (build, rust) = opened(&mut self.rust, (krate.id().to_owned(), *route), || {
            let build = krate.build(*route)?;
            let clock = clock.clone();
            let program = build.open(move || clock.pause())?;
            Ok::<_, keq_front_rust::Error>((build, program))
        })
        .map_err(unreadable(Role::Candidate))?;
        let sides = build.sides(&task.rust).map_err(|error| match error {
            keq_front_rust::Error::Pair(problem) => Box::new(Outcome::error(problem, Vec::new())),
            other => unreadable(Role::Candidate)(other),
        })?;

        let c = task.c.as_ref().map(|Compiled { side, unit }| {
            let open = || unit.open().map(|program| Box::new(program) as _);
            let program = opened(&mut self.c, unit.clone(), open)?.as_ref();
            Ok::<_, keq_front_c::Error>(Subject { side, program })
        });
        let c = c.transpose().map_err(unreadable(Role::Reference))?;
        let foreign = ForeignCode::new(task, c.map(|c| c.program), clock);
        let rust = Linked::new(rust.as_ref(), &foreign);

        let candidate = Subject {
            side: &sides.candidate,
            program: &rust,
        };
        let reference = match (c, &sides.reference) {
            (Some(c), _) => c,
            (None, Some(side)) => Subject { side, ..candidate },
            (None, None) => return Err(unreadable(Role::Reference)("it has no entry")),
        };

        let pair = Pair {
            reference,
            candidate,
            options: task.options.clone(),
        };
        let mut native = Native {
            task,
            pair: &pair,
            rust: &rust,
            clock,
        };
        let (mut finding, elapsed) = clock.running(|| keq_check::check(&pair, &mut native));
        finding.elapsed = elapsed;
        let linking = |symbol| format!("Rust's call to `{symbol}` reaches the pair's C definition");
        finding
            .assumptions
            .extend(rust.borrowed().into_iter().map(linking));
        Ok(Outcome {
            finding,
            route: Some(*route),
            reference: reference.side.span.clone(),
            candidate: candidate.side.span.clone(),
        })
    }
}

fn opened<Key: Eq + Hash, Value, Error>(
    cache: &mut HashMap<Key, Value>,
    key: Key,
    open: impl FnOnce() -> Result<Value, Error>,
) -> Result<&Value, Error> {
    Ok(match cache.entry(key) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(open()?),
    })
}

fn unreadable<Error: Display>(role: Role) -> impl FnOnce(Error) -> Box<Outcome> {
    move |error| {
        let side = match role {
            Role::Reference => "the reference",
            Role::Candidate => "the crate",
        };
        let headline = format!("{side} cannot be read: {error}");
        let mut outcome = Outcome::undecided(Cause::Unsupported, headline, Vec::new());
        if let Verdict::Inconclusive(obstacle) = &mut outcome.finding.verdict {
            obstacle.role = Some(role);
        }
        Box::new(outcome)
    }
}

/// Builds and runs a pair's real code, off the clock.
struct Native<'a> {
    task: &'a Task,
    pair: &'a Pair<'a>,
    rust: &'a Linked<'a>,
    clock: &'a Clock,
}

impl keq_check::Replay for Native<'_> {
    fn run(
        &mut self,
        role: Role,
        image: &Image,
        expect_undefined: Option<Fault>,
    ) -> Result<Execution, String> {
        self.clock.stopped(|| {
            let code = self.code(role, expect_undefined)?;
            let program = match role {
                Role::Reference => self.pair.reference.program,
                Role::Candidate => self.pair.candidate.program,
            };
            let replayer = Replayer {
                clang: self.clang()?,
                directory: self.task.directory.join("replay"),
                time_limit: REPLAY_LIMIT,
            };
            let execution = replayer.run(&code, program, image, expect_undefined);
            execution.map_err(|error| error.to_string())
        })
    }
}

impl Native<'_> {
    fn code(&self, role: Role, expect_undefined: Option<Fault>) -> Result<Code, String> {
        if let (Role::Reference, Some(c)) = (role, &self.task.c) {
            let units = c.unit.native.iter().map(|native| keq_replay::Unit {
                directory: native.directory.clone(),
                source: native.source.clone(),
                flags: native.flags.clone(),
            });
            return Ok(Code::Sources(units.collect()));
        }
        if let Some(symbol) = self.rust.borrowed().first() {
            return Err(format!("the native Rust is not linked with C's `{symbol}`"));
        }
        let checks = expect_undefined.map_or(Checks::Profile, |_| Checks::Undefined);
        let library = self.task.rust.krate.native(checks);
        library
            .map(Code::Library)
            .map_err(|error| error.to_string())
    }

    fn clang(&self) -> Result<PathBuf, String> {
        match &self.task.c {
            Some(c) => Ok(c.unit.clang.clone()),
            None => match keq_front_c::Clang::find() {
                Ok(clang) => Ok(clang.path),
                Err(error) => Err(error.to_string()),
            },
        }
    }
}
