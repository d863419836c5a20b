//! A finding, and the code that it rests on.

use std::path::Path;

use keq_claim::{Pair, Role};
use keq_explain::Finding;
use keq_ir::Span;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::canonical::{Canonical, Reader};
use crate::digest::Digest;
use crate::places;
use crate::recorder::Question;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// All that the checker asked, in order, each with the digest of its answer.
    answers: Vec<(Role, Canonical, Digest)>,
    /// Of the lines at which the code stood.
    lines: Digest,
    finding: Value,
}

impl Entry {
    /// `None` if the finding cannot be told apart from this build of the programs.
    pub fn new(pair: &Pair, questions: &[(Role, Question)], finding: &Finding) -> Option<Self> {
        let mut reader = Reader::new(pair);
        let answers = questions.iter().map(|&(role, ref question)| {
            let question = reader.canonical(role, question)?;
            let answer = reader.answer(role, &question)?;
            Some((role, question, answer))
        });
        Some(Self {
            answers: answers.collect::<Option<_>>()?,
            lines: lines(reader.places.values()),
            finding: places::take_out(finding, &reader.places)?,
        })
    }

    /// The same for entries that rest on the same code.
    pub fn identity(&self) -> Digest {
        Digest::of(&self.answers)
    }

    /// The finding, if the pair's programs give the answers that it rests on.
    pub fn finding_for(&self, pair: &Pair) -> Option<Finding> {
        let mut reader = Reader::new(pair);
        for (role, question, answer) in &self.answers {
            (reader.answer(*role, question)? == *answer).then_some(())?;
        }
        let places = reader.places.values();
        let mut finding = places::put_back(self.finding.clone(), places)?;
        if lines(places) != self.lines {
            // They are prose, and name lines.
            finding.details.clear();
        }
        Some(finding)
    }
}

fn lines(places: &[Span]) -> Digest {
    let lines = (places.iter()).map(|span| (Path::new(&*span.file).file_name(), span.line));
    Digest::of(&Vec::from_iter(lines))
}
