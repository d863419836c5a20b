//! A solver that the user names: any program that answers an SMT-LIB script.

use std::io;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use keq_budget::{Budget, Cost, Work, charge};
use keq_terms::smt;
use keq_terms::store::{Store, Term};
use serde::{Deserialize, Serialize};

use super::Reply;

/// How long a program may take to show that it is a solver.
const PROBE_TIME: Work = Work::seconds(10);
/// Two conditions on a byte `x`, and whether each can hold.
const PROBES: [(&str, &str); 2] = [
    ("(bvult x #x00)", "unsat"),
    ("(= (bvadd x #x01) #x00)", "sat"),
];

/// A program that has answered two easy questions rightly, or with `unknown`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExternalSolver {
    program: PathBuf,
    /// What it says of itself, so that a stored verdict names the solver that it rests on.
    identity: String,
}

/// What an [`ExternalSolver`] makes of the queries that we found unsatisfiable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Review {
    /// How many it found unsatisfiable too.
    pub confirmed: usize,
    /// How many it found satisfiable.
    pub contradicted: usize,
    /// How many it gave up on, could not read, or had no time for.
    pub unanswered: usize,
}

impl ExternalSolver {
    /// Tries `program` out. The error says why it is no solver.
    pub fn open(program: &Path) -> Result<Self, String> {
        let cannot_run = |error: io::Error| format!("it cannot be run: {error}");
        let mut solver = Self {
            program: match program.components().count() {
                1 => program.to_owned(),
                _ => path::absolute(program).map_err(cannot_run)?,
            },
            identity: String::new(),
        };
        for (condition, expected) in PROBES {
            let script = format!(
                "(set-logic QF_BV)\n(declare-const x (_ BitVec 8))\n(assert {condition})\n\
                 (check-sat)\n(get-info :name)\n(get-info :version)\n"
            );
            solver.identity = (solver.run(script, Budget::new(PROBE_TIME))).map_err(cannot_run)?;
            let answer = first_line(&solver.identity);
            if answer != expected && answer != "unknown" {
                return Err(format!(
                    "given an SMT-LIB script whose answer is `{expected}`, it printed {answer:?}"
                ));
            }
        }
        Ok(solver)
    }

    /// Decides `assertions`, which hold no mathematical integers.
    pub(super) fn solve(&self, store: &Store, assertions: &[Term], budget: Budget) -> Reply {
        let leaves = store.leaves(assertions);
        let names = Vec::from_iter(leaves.iter().map(|&leaf| smt::name(leaf)));
        let script = format!(
            "(set-option :produce-models true)\n{}(get-value ({}))\n",
            smt::script(store, assertions),
            names.join(" ")
        );
        let output = self.run(script, budget).unwrap_or_default();
        match first_line(&output) {
            "unsat" => Reply::Unsatisfiable,
            "sat" => Reply::Satisfiable(leaves.into_iter().zip(literals(&output)).collect()),
            _ => Reply::Unknown,
        }
    }

    /// Asks each of `queries` for at most `each`, and all of them within `budget`.
    pub(crate) fn review<'q>(
        &self,
        store: &Store,
        queries: impl Iterator<Item = &'q Vec<Term>>,
        each: Work,
        budget: Budget,
    ) -> Review {
        let mut review = Review::default();
        for query in queries {
            let output = (!budget.is_spent())
                .then(|| self.run(smt::script(store, query), budget.at_most(each)));
            *match first_line(&output.and_then(Result::ok).unwrap_or_default()) {
                "unsat" => &mut review.confirmed,
                "sat" => &mut review.contradicted,
                _ => &mut review.unanswered,
            } += 1;
        }
        review
    }

    /// Some solvers want a file's name, and others read their input. This suits both.
    fn run(&self, script: String, budget: Budget) -> io::Result<String> {
        let mut command = Command::new(&self.program);
        let (printed, time) =
            keq_limits::answer_within(command.arg("/dev/stdin"), script, budget.left().into())?;
        charge(Cost::NANOSECOND, time.as_nanos() as usize);
        let printed = printed.ok_or(io::ErrorKind::TimedOut)?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }
}

/// A solver may go on after an error, so an answer counts only if nothing comes before it.
fn first_line(output: &str) -> &str {
    output.lines().next().unwrap_or("").trim()
}

/// The bit-vectors in `text`, in any of their spellings: `#xff`, `#b11111111`, `(_ bv255 8)`.
fn literals(text: &str) -> impl Iterator<Item = u128> {
    text.split(|it: char| it.is_whitespace() || "()".contains(it))
        .filter_map(|token| {
            [("#x", 16), ("#b", 2), ("bv", 10)]
                .into_iter()
                .find_map(|(prefix, radix)| {
                    u128::from_str_radix(token.strip_prefix(prefix)?, radix).ok()
                })
        })
}

#[cfg(test)]
mod tests {
    use keq_budget::{Budget, Work};

    use super::{ExternalSolver, Reply, Review, literals};
    use crate::Session;
    use keq_terms::Reading;

    #[test]
    fn a_model_is_read_in_every_spelling() {
        let output = "sat\n((t1 #xfe)\n (t20 #b101) (t3 (_ bv77 8)))\n";
        assert_eq!(Vec::from_iter(literals(output)), [0xfe, 0b101, 77]);
    }

    #[test]
    fn z3_solves_and_reviews() {
        let (terms, z3) = (
            Session::default(),
            ExternalSolver::open("z3".as_ref()).unwrap(),
        );
        let [x, y] = ["x", "y"].map(|name| terms.variable(name, 7, Reading::Unsigned));
        let is = |term, bits| terms.equal(term, terms.constant(bits, 7));
        let [possible, impossible] = [7, 8].map(|bits| vec![is(terms.mul(x, y), 35), is(x, bits)]);
        let (store, patience) = (terms.store.borrow(), Work::seconds(60));
        let solve = |query: &[_]| z3.solve(&store, query, Budget::new(patience));
        assert!(matches!(solve(&possible), Reply::Satisfiable(it) if it == [(x, 7), (y, 5)]));
        assert!(matches!(solve(&impossible), Reply::Unsatisfiable));

        let review = |budget| {
            let queries = [&possible, &impossible, &impossible];
            let Review {
                confirmed,
                contradicted,
                unanswered,
            } = z3.review(&store, queries.into_iter(), patience, budget);
            [confirmed, contradicted, unanswered]
        };
        assert_eq!(review(Budget::new(patience)), [2, 1, 0]);
        assert_eq!(review(Budget::new(Work::ZERO)), [0, 0, 3]);
    }
}
