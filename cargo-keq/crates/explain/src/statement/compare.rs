//! Whether one statement says all that an earlier one said.
//!
//! Each earlier input is taken for the later input of the same values. It must still be covered,
//! and must reach the reference as it did. What the solver cannot show counts as lost.

use std::collections::BTreeSet;

use keq_budget::{Budget, Work};
use keq_claim::bind::{Scalar, ScalarKind};
use keq_solver::{Answer, Effort, Session, Solver};
use keq_terms::{Model, Reading, Term, Terms};

use crate::statement::shape::integer;
use crate::statement::{CODE, Computed, Shape, Statement, representations};

/// The work for making a lost input small.
const SHRINKING: Work = Work::milliseconds(500);
/// How many of its numbers are shown.
const MOST_SHOWN: usize = 8;

/// A way in which a statement says less than an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weakening {
    /// Its kind.
    pub loss: Loss,
    /// What happened, with the pair as its unspoken subject: "no longer covers `x = 7`".
    pub phrase: String,
}

/// What a [`Weakening`] takes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Some inputs are no longer covered, or may not be.
    Inputs,
    /// An option is new, or computes something else.
    Option,
}

impl Statement {
    /// Says why its formulas cannot be read, if they cannot.
    pub fn validate(&self) -> Result<(), String> {
        let terms = Terms::new();
        let read = |text| {
            let term = terms.parse_text(text, |_, _| None);
            term.map_err(|token| format!("a formula makes no sense at `{token}`"))
        };
        for computed in [&self.len, &self.c_args, &self.returns, &self.out]
            .into_iter()
            .flatten()
        {
            computed
                .values
                .values()
                .try_for_each(|text| read(text).map(drop))?;
        }
        self.conditions()
            .try_for_each(|text| match terms.width(read(text)?) {
                1 => Ok(()),
                _ => Err("the condition is no truth value".to_owned()),
            })
    }

    /// The ways in which this statement is not shown to say all that `earlier` did. Each question
    /// to the solver may take `patience`. Both statements must be valid.
    pub fn weakenings(&self, earlier: &Self, patience: Work) -> Vec<Weakening> {
        if self == earlier {
            return Vec::new();
        }
        let comparison = Comparison {
            terms: Session::default(),
            earlier,
            later: self,
            patience,
        };
        let inputs = |phrase| Weakening {
            loss: Loss::Inputs,
            phrase,
        };
        if let Some(phrase) = comparison.changed_form() {
            return vec![inputs(phrase)];
        }
        let options = [
            ("len", &earlier.len, &self.len),
            ("c_args", &earlier.c_args, &self.c_args),
            ("returns", &earlier.returns, &self.returns),
            ("out", &earlier.out, &self.out),
        ];
        let options = options.into_iter().filter_map(|(option, earlier, later)| {
            comparison.changed_option(option, earlier.as_ref(), later.as_ref())
        });
        let types = representations::changes(&earlier.represents, &self.represents);
        let options = options.chain(types).map(|phrase| Weakening {
            loss: Loss::Option,
            phrase,
        });
        comparison
            .lost_input()
            .map(inputs)
            .into_iter()
            .chain(options)
            .collect()
    }

    /// Whether the two would read the same to a person.
    pub fn is_written_like(&self, other: &Self) -> bool {
        let written = |own: &Self| {
            let options = [&own.len, &own.c_args, &own.returns, &own.out];
            let options = options.map(|option| option.as_ref().map(|it| it.text.clone()));
            (
                own.parameters.clone(),
                own.preconditions.clone(),
                own.inputs.clone(),
                Vec::from_iter(own.arrangements.keys().cloned()),
                options,
                own.represents.clone(),
            )
        };
        written(self) == written(other)
    }
}

struct Comparison<'s> {
    terms: Session,
    earlier: &'s Statement,
    later: &'s Statement,
    patience: Work,
}

/// The integer type of the input at `path`, if that input is one variable.
fn single_integer(shape: &Shape, path: &str) -> Option<Scalar> {
    integer(shape.get(path).filter(|_| !path.contains("[_]"))?)
}

impl Comparison<'_> {
    /// An input that has changed in more than the type of one integer.
    fn changed_form(&self) -> Option<String> {
        let (earlier, later) = (&self.earlier.inputs, &self.later.inputs);
        let paths = BTreeSet::from_iter(earlier.keys().chain(later.keys()));
        let mut changed =
            Vec::from_iter(paths.into_iter().filter(|path| {
                earlier.get(*path) != later.get(*path) && self.retyped(path).is_none()
            }));
        // The outermost change explains those within it.
        changed.sort_by_key(|path| path.len());
        let path = changed.first()?;
        Some(match (earlier.get(*path), later.get(*path)) {
            (Some(was), Some(is)) => format!(
                "takes other inputs: `{}` was `{was}`, and is `{is}`",
                self.later.with_names(path)
            ),
            (Some(_), None) => format!("no longer takes `{}`", self.earlier.with_names(path)),
            (None, _) => format!("takes the further input `{}`", self.later.with_names(path)),
        })
    }

    /// The earlier and the later type of an integer input, if they differ.
    fn retyped(&self, path: &str) -> Option<[Scalar; 2]> {
        let [was, is] = [self.earlier, self.later].map(|own| single_integer(&own.inputs, path));
        Some([was?, is?]).filter(|[was, is]| was != is)
    }

    /// An earlier input as a later one, and one bit: the later type holds it.
    fn converted(&self, path: &str) -> Option<(Term, Term)> {
        let ([was, is], terms) = (self.retyped(path)?, &self.terms);
        Some(was.convert(terms, terms.variable(path, was.width, was.reading()), &is))
    }

    fn read(&self, text: &str, replace: impl FnMut(&str, u32) -> Option<Term>) -> Term {
        let term = self.terms.parse_text(text, replace);
        term.expect("the statements are valid")
    }

    fn read_earlier(&self, text: &str) -> Term {
        self.read(text, |name, width| {
            Some(
                self.terms
                    .variable(name, width, self.scalar(name, width).reading()),
            )
        })
    }

    fn read_later(&self, text: &str) -> Term {
        self.read(text, |name, _| Some(self.converted(name)?.0))
    }

    fn lost_input(&self) -> Option<String> {
        let (earlier, later) = (self.earlier, self.later);
        let phrase = self
            .lost_from(&earlier.condition, &later.condition)
            .or_else(|| {
                // The simplest loss explains the others.
                let mut all = Vec::from_iter(&earlier.arrangements);
                all.sort_by_key(|(words, _)| words.len());
                all.into_iter().find_map(|(words, was)| {
                    let calls = format!("calls in which {}", later.with_names(words));
                    match later.arrangements.get(words) {
                        Some(is) => {
                            Some(format!("{}, among the {calls}", self.lost_from(was, is)?))
                        }
                        None => Some(format!("no longer covers the {calls}")),
                    }
                })
            })?;
        let [was, is] = [self.earlier, self.later].map(|own| match &own.preconditions[..] {
            [] => "no precondition".to_owned(),
            all => format!("`{}`", all.join(", ")),
        });
        Some(match was == is {
            true if self.later.preconditions.is_empty() => phrase,
            true => format!("{phrase} (it still has {is})"),
            false => format!("{phrase} (it had {was}, and has {is})"),
        })
    }

    fn lost_from(&self, earlier: &str, later: &str) -> Option<String> {
        let terms = &self.terms;
        let covered = self.read_earlier(earlier);
        let fits = (self.earlier.inputs.keys()).filter_map(|path| Some(self.converted(path)?.1));
        let still = terms.and(terms.all(fits), self.read_later(later));
        Some(match self.example(&[covered, terms.not(still)])? {
            Ok(input) => format!("no longer covers {input}"),
            Err(why) => format!("cannot be shown to cover all the inputs that it did: {why}"),
        })
    }

    fn changed_option(
        &self,
        option: &str,
        earlier: Option<&Computed>,
        later: Option<&Computed>,
    ) -> Option<String> {
        let (terms, is_result) = (&self.terms, option == "returns");
        let (earlier, later) = match (earlier, later) {
            (Some(earlier), Some(later)) => (earlier, later),
            (None, Some(later)) => return Some(format!("gains `{option}`: `{}`", later.text)),
            // The result is then compared as it is.
            (_, None) if is_result => return None,
            (earlier, None) => return Some(format!("has lost `{option}`: `{}`", earlier?.text)),
        };
        let changed = match earlier.text == later.text {
            true => format!("`{}` is written as it was", later.text),
            false => format!("it was `{}`, and is `{}`", earlier.text, later.text),
        };
        let phrase = |how: String| Some(format!("has another `{option}`{how} ({changed})"));
        if earlier.inputs != later.inputs {
            return phrase(", over another type of result".to_owned());
        }
        if !earlier.values.keys().eq(later.values.keys()) {
            return phrase(String::new());
        }
        let differs = earlier
            .values
            .values()
            .zip(later.values.values())
            .map(|(was, is)| {
                let was = self.read_earlier(was);
                // After the call, a variable may hold what its earlier type could not.
                let unrelated = |name: &str, width| {
                    self.retyped(name)?;
                    Some(terms.variable(&format!("{name}'"), width, Reading::Unsigned))
                };
                let is = if is_result {
                    self.read(is, unrelated)
                } else {
                    self.read_later(is)
                };
                match terms.width(was) == terms.width(is) {
                    true => terms.not(terms.equal(was, is)),
                    false => terms.truth(true),
                }
            });
        let mut query = vec![terms.any(differs)];
        // `returns` sees what the function wrote, of which the condition says nothing.
        query.extend((!is_result).then(|| self.read_earlier(&self.earlier.condition)));
        phrase(match self.example(&query)? {
            Ok(input) => format!(", which differs on {input}"),
            Err(why) => format!(", as far as can be shown: {why}"),
        })
    }

    /// `None` if the assertions cannot hold. Otherwise an input on which they do, or why none is known.
    fn example(&self, assertions: &[Term]) -> Option<Result<String, String>> {
        let (terms, mut solver) = (&self.terms, Solver::new(&self.terms));
        let model = match solver.solve(assertions, Effort::Within(Budget::new(self.patience))) {
            Answer::Unsatisfiable => return None,
            Answer::Unknown(why) => return Some(Err(why)),
            Answer::Satisfiable(model) => model,
        };
        let model = solver.shrink(assertions, &model, Budget::new(SHRINKING));
        let mut shown = Vec::new();
        for leaf in terms.leaves(assertions) {
            let (name, arguments) = terms.as_leaf(leaf).expect("it is a leaf");
            if name.starts_with(CODE) {
                return Some(Err("code that no formula expresses has changed".to_owned()));
            }
            shown.push(self.show(&model, leaf, &name, &arguments));
        }
        shown.sort();
        shown.dedup();
        let mut shown = Vec::from_iter(shown.into_iter().map(|(_, _, text)| text));
        if shown.len() > MOST_SHOWN {
            shown.splice(MOST_SHOWN.., ["…".to_owned()]);
        }
        Some(Ok(match shown.is_empty() {
            true => "any input".to_owned(),
            false => format!("`{}`", shown.join(", ")),
        }))
    }

    /// `buf[3] = 7`, after what it is sorted by.
    fn show(
        &self,
        model: &Model,
        leaf: Term,
        name: &str,
        arguments: &[Term],
    ) -> (Vec<u128>, String, String) {
        let terms = &self.terms;
        let indices = model.values(terms, arguments);
        let scalar = self.scalar(name, terms.width(leaf));
        let mut text = self
            .later
            .with_names(&name.replace("$return", "the result"));
        text.extend(indices.iter().map(|index| format!("[{index}]")));
        text += &format!(" = {}", scalar.show(terms, model.value(terms, leaf)));
        (indices, name.to_owned(), text)
    }

    /// The type of one of the earlier statement's variables or functions.
    fn scalar(&self, name: &str, width: u32) -> Scalar {
        let plain = |path: &str| {
            let parts = path
                .split('[')
                .map(|part| part.rsplit(']').next().unwrap_or(part));
            String::from_iter(parts)
        };
        let results = self.earlier.returns.iter().flat_map(|map| &map.inputs);
        let forms = self.earlier.inputs.iter().chain(results);
        let forms = forms.filter(|(path, _)| plain(path) == plain(name));
        let mut scalars = forms.filter_map(|(_, form)| match form.as_str() {
            "f32" | "f64" => Some(Scalar {
                kind: ScalarKind::Float,
                ..Scalar::unsigned(width)
            }),
            form => integer(form).filter(|scalar| scalar.width == width),
        });
        scalars.next().unwrap_or(Scalar::unsigned(width))
    }
}
