//! Splitting the inputs by their lengths.
//!
//! With every length known, loops end by themselves, offsets are constants, and the two sides'
//! terms meet in normal form however differently they walk their buffers.

use keq_terms::{Answer, Effort, Term};

use crate::ObligationKind;
use crate::context::{Checked, Context};
use crate::inputs::{Case, Harness, Length};
use crate::trace::Heading;

/// More cases than this cost more than one symbolic length does.
const MOST_CASES: usize = 600;
/// What the lengths of C's integer types need.
const USUAL_WIDTHS: [u32; 3] = [16, 31, 32];
const LONGEST_CASE: u64 = 1 << 16;

impl Context<'_> {
    /// Cases that cover all inputs of `case` whose lengths are at most `ceiling`, or, without one,
    /// all its inputs. The short ones come first. `None` if there are too many.
    pub fn split(
        &self,
        case: &Case,
        harness: &Harness,
        ceiling: Option<u64>,
    ) -> Checked<Option<Vec<Case>>> {
        let (mut found, mark) = (Vec::new(), self.journal.mark());
        let is_split = self.split_into(&mut found, case, harness, ceiling, 0)?;
        if !is_split || ceiling.is_some() {
            self.journal.rewind(mark);
        }
        if !is_split {
            return Ok(None);
        }
        found.sort_by_key(|&(total, _)| total);
        Ok(Some(found.into_iter().map(|(_, case)| case).collect()))
    }

    /// The same inputs, with each length in as few bits as it is proven to need. An `int` index and a
    /// 64-bit offset then meet in normal form, and the solver has fewer bits to decide.
    pub fn with_narrow_lengths(&self, case: &Case, harness: &Harness) -> Case {
        let (world, terms) = (&self.world, self.world.terms);
        let mut narrowed = case.clone();
        for length in harness.open_lengths(world) {
            let fits = |&bits: &u32| {
                let is_longer = terms.less(world.word((1 << bits) - 1), length.term);
                let heading =
                    || self.about_lengths(format!("`{}` fits in {bits} bits", length.name));
                let answer =
                    self.try_to_prove(&[harness.assumed], is_longer, Effort::Brief, heading);
                matches!(answer, Answer::Unsatisfiable)
            };
            if let Some(bits) = USUAL_WIDTHS.into_iter().find(fits) {
                narrowed.limit_width(length, bits);
            }
        }
        narrowed
    }

    /// One case for each value of this length alone. `None` if there are too many.
    pub fn split_by(&self, case: &Case, harness: &Harness, length: &Length) -> Option<Vec<Case>> {
        let values = self.values(harness.assumed, length.term, None, MOST_CASES)?;
        Some(
            values
                .into_iter()
                .map(|value| self.narrow(case, harness, length, value))
                .collect(),
        )
    }

    fn split_into(
        &self,
        found: &mut Vec<(u64, Case)>,
        case: &Case,
        harness: &Harness,
        ceiling: Option<u64>,
        total: u64,
    ) -> Checked<bool> {
        let open: Vec<_> = harness.open_lengths(&self.world).collect();
        let Some(length) = open.first() else {
            found.push((total, case.clone()));
            return Ok(true);
        };
        let Some(values) = self.values(
            harness.assumed,
            length.term,
            ceiling,
            MOST_CASES.saturating_sub(found.len()),
        ) else {
            return Ok(false);
        };
        for value in values {
            let narrowed = self.narrow(case, harness, length, value);
            if open.len() == 1 && !harness.is_partial {
                found.push((total + value, narrowed));
            } else if !self.split_into(
                found,
                &narrowed,
                &self.harness(&narrowed)?,
                ceiling,
                total + value,
            )? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The case in which the length has this value, and so have the inputs that it fixes.
    pub fn narrow(&self, case: &Case, harness: &Harness, length: &Length, value: u64) -> Case {
        let (world, terms) = (&self.world, self.world.terms);
        let mut narrowed = case.with_length(length, value);
        let known = [
            harness.perhaps_before_fits,
            terms.equal(length.term, world.word(value)),
        ];
        let mut others = terms.leaves(&[length.term]);
        others.retain(|&leaf| leaf != length.key);
        if !others.is_empty()
            && let Answer::Satisfiable(model) = world.solve(&known, Effort::Brief)
        {
            for leaf in others {
                let value = model.value(terms, leaf);
                let is_other =
                    terms.not(terms.equal(leaf, terms.constant(value, terms.width(leaf))));
                let heading = || self.about_lengths(format!("`{}` fixes an input", length.name));
                let answer = self.try_to_prove(&known, is_other, Effort::Brief, heading);
                if matches!(answer, Answer::Unsatisfiable) {
                    narrowed.pin(leaf, value);
                }
            }
        }
        narrowed
    }

    fn about_lengths(&self, description: String) -> Heading {
        let span = self.sides.candidate.span.clone();
        Heading::new(ObligationKind::Lengths, span, description)
    }

    /// At least every value that the term can have, if there are at most `most`.
    fn values(
        &self,
        assumed: Term,
        term: Term,
        ceiling: Option<u64>,
        most: usize,
    ) -> Option<Vec<u64>> {
        let (world, terms) = (&self.world, self.world.terms);
        let solve = |condition| {
            let heading = || self.about_lengths("the cases cover every length".into());
            let effort = Effort::Within(world.share(20));
            self.try_to_prove(&[assumed], condition, effort, heading)
        };
        let is_within = |range: [u64; 2]| {
            terms.less_or_equal(
                terms.sub(term, world.word(range[0])),
                world.word(range[1] - range[0]),
            )
        };
        if ceiling.is_none()
            && !matches!(
                solve(terms.not(is_within([0, LONGEST_CASE]))),
                Answer::Unsatisfiable
            )
        {
            return None;
        }
        let mut values = Vec::new();
        let mut pending = vec![[0, ceiling.unwrap_or(LONGEST_CASE)]];
        while let Some([low, high]) = pending.pop() {
            match solve(is_within([low, high])) {
                Answer::Unsatisfiable => {}
                Answer::Satisfiable(model) if values.len() < most => {
                    let value = model.value(terms, term) as u64;
                    values.push(value);
                    pending.extend((value > low).then(|| [low, value - 1]));
                    pending.extend((value < high).then(|| [value + 1, high]));
                }
                Answer::Satisfiable(_) | Answer::Unknown(_) => return None,
            }
        }
        values.sort_unstable();
        Some(values)
    }
}
