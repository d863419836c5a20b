//! Runs counterexamples on the real code, off the clock and the budget.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use keq_budget::uncounted;
use keq_claim::Role;
use keq_front_c::Clang;
use keq_ir::{Execution, Fault, Image, interpret};
use keq_replay::Replayer;

use super::foreign::Loaded;
use crate::pool::Clock;

/// How long a native run may take before it counts as endless.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// The same for a language that the interpreter runs.
const INTERPRETER_STEPS: u64 = 50_000_000;

/// By the clang that compiled a pair, if one did.
pub type Replayers = HashMap<Option<PathBuf>, Replayer>;

/// The two sides of one job.
pub struct Native<'a> {
    pub reference: &'a Loaded<'a>,
    pub candidate: &'a Loaded<'a>,
    pub replayers: &'a mut Replayers,
    /// `target/keq`.
    pub directory: &'a Path,
    pub clock: &'a Clock,
    /// Without this, the interpreter shows what there is to see.
    pub is_wanted: bool,
    pub spent: Duration,
    /// How many runs were asked for.
    pub runs: usize,
    /// The sides whose runs need what an optimiser makes of them.
    pub optimised: Vec<Role>,
}

impl keq_explain::Replay for Native<'_> {
    fn run(
        &mut self,
        role: Role,
        image: &Image,
        expect_undefined: Option<Fault>,
    ) -> Result<Execution, String> {
        if !self.is_wanted {
            return Err("the counterexample is not reported".into());
        }
        self.runs += 1;
        let side = match role {
            Role::Reference => self.reference,
            Role::Candidate => self.candidate,
        };
        if let Some(symbol) = side.borrowed().first() {
            return Err(format!("the native Rust is not linked with C's `{symbol}`"));
        }
        let optimise = self.optimised.contains(&role);
        let (started, program) = (Instant::now(), side.subject().program);
        let execution = self.clock.stopped(|| {
            uncounted(|| {
                let Some(code) = side.source.native_code(expect_undefined, optimise)? else {
                    return Ok(interpret(program, image, INTERPRETER_STEPS));
                };
                let replayer = self.replayer(side).map_err(|error| error.to_string())?;
                (replayer.run(&code, program, image, expect_undefined)).map_err(|it| it.to_string())
            })
        });
        self.spent += started.elapsed();
        execution
    }

    fn optimise(&mut self, role: Role) {
        self.optimised.push(role);
    }

    fn may_answer_for(&self, symbol: &str) -> bool {
        !keq_front_c::may_be_pure(symbol)
    }
}

impl Native<'_> {
    fn replayer(&mut self, own: &Loaded) -> Result<&mut Replayer, Box<dyn std::error::Error>> {
        let sides = [own, self.reference, self.candidate];
        let clang = sides.iter().find_map(|side| side.source.clang());
        Ok(match self.replayers.entry(clang.map(Path::to_owned)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => {
                let clang = match clang {
                    Some(clang) => clang,
                    None => &Clang::find()?.path,
                };
                entry.insert(Replayer::new(
                    clang,
                    &self.directory.join("replay"),
                    TIME_LIMIT,
                )?)
            }
        })
    }
}
