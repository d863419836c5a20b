//! Counterexamples as plain `#[test]`s.
//!
//! What a test can name depends on visibility, which only the compiler knows. So each is written
//! in one [`Form`] after another, from the one that touches least of the user's code, and it is
//! kept in the first in which it compiles and fails.

mod assertions;
mod callbacks;
mod names;
mod outputs;
mod test;
mod trial;
mod values;

use std::path::{Path, PathBuf};

use keq_ir::example::Example;

use self::test::Test;
use self::trial::Trial;
use crate::{DEV, Error, Pair, Route, Workspace};

/// The name of the integration test, and of each module of unit tests.
const HOME: &str = "keq_counterexamples";

/// A pair's counterexample.
pub struct Regression<'a> {
    /// The pair.
    pub pair: &'a Pair,
    /// How its Rust was read.
    pub route: Route,
    /// The call, and what it should do.
    pub example: &'a Example,
}

/// What became of a [`Regression`].
#[derive(Clone, Debug)]
pub enum Emitted {
    /// There is a test for it.
    Test {
        /// The test function's.
        name: String,
        /// The file that holds it.
        file: PathBuf,
        /// Whether an earlier run wrote it.
        is_old: bool,
    },
    /// Why there is none, as a sentence.
    Refused(String),
}

/// Where a test stands, and how it names types.
#[derive(Clone, Copy)]
struct Form {
    /// In the function's own module, and not under `tests/`.
    is_inside: bool,
    /// By the paths of their definitions, and not as the function's module or the crate names them.
    has_paths: bool,
    /// Under a `cfg` for the features and the profile that the pair was refuted with.
    is_gated: bool,
}

impl Workspace {
    /// Adds a test for each regression that has none yet. The answers are in the same order.
    pub fn emit_tests(&self, regressions: &[Regression]) -> Result<Vec<Emitted>, Error> {
        let members = self.members()?;
        let (mut emitted, mut pending) = (Vec::new(), Vec::new());
        for (index, regression) in regressions.iter().enumerate() {
            let member = (members.iter()).find(|it| it.name() == regression.pair.package);
            let root = member.map_or(self.root(), |it| it.root());
            let test = Test::new(regression, root)?;
            let holder = [false, true].map(|is_inside| test.file(is_inside));
            emitted.push(match holder.iter().find(|file| holds(file, &test.name)) {
                Some(file) => test.found_in(file, true),
                None => {
                    pending.push((index, test));
                    Emitted::Refused("its function is not written in this package".to_owned())
                }
            });
        }
        let same_crate = |a: &(_, Test), b: &(_, Test)| a.1.pair.krate.id() == b.1.pair.krate.id();
        for group in pending.chunk_by(same_crate) {
            for form in self.forms(&group[0].1) {
                let is_open = |(index, test): &&(usize, Test)| {
                    matches!(emitted[*index], Emitted::Refused(_))
                        && (!form.is_inside || self.is_users_own(test))
                };
                let (indices, tests): (Vec<usize>, Vec<_>) =
                    (group.iter().filter(is_open).map(|it| (it.0, &it.1))).unzip();
                let answers = Trial::new(self, form).run(&tests)?;
                for (index, answer) in indices.into_iter().zip(answers) {
                    // Of two forms in one place, the one with paths has the more telling error.
                    if form.has_paths || matches!(answer, Emitted::Test { .. }) {
                        emitted[index] = answer;
                    }
                }
            }
        }
        Ok(emitted)
    }

    /// Whether the function's file is neither generated nor a dependency's.
    fn is_users_own(&self, test: &Test) -> bool {
        let file = test.file(true);
        !file.starts_with(self.target_directory())
            && (file.starts_with(self.root()) || file.starts_with(test.package_root))
    }

    fn forms(&self, test: &Test) -> Vec<Form> {
        let request = &self.request;
        // A test without a `cfg` is run under `dev`.
        let is_in_dev = request.profile.is_some() || test.pair.profile == DEV;
        let is_custom = !is_in_dev
            || request.all_features
            || request.no_default_features
            || request.profile.is_some()
            || !request.features.is_empty();
        let mut forms = Vec::new();
        for is_gated in [false, true]
            .into_iter()
            .filter(|&it| if it { is_custom } else { is_in_dev })
        {
            for is_inside in [false, true] {
                if is_inside || test.binary().is_none() {
                    forms.extend([true, false].map(|has_paths| Form {
                        is_inside,
                        has_paths,
                        is_gated,
                    }));
                }
            }
        }
        forms
    }
}

fn holds(file: &Path, test: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("fn {test}(")))
}
