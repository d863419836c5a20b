//! What makes a run a gate in CI: shards, their merging, and the baseline.

mod baseline;
mod error;
mod flags;
mod judge;
mod merge;
mod origin;
mod part;
mod portable;
mod ratchet;
mod record;
mod recorder;
mod selection;
mod upgrade;

use std::io;
use std::path::Path;

use keq_front_rust::{Collection, Member};
use keq_report::document::{Shard, Unknown};
use keq_report::{Pair, Report};

pub use self::error::Error;
pub use self::flags::{GateFlags, MergeFlags};
use self::judge::Found;
pub use self::merge::merge;
use self::part::Part;
use self::portable::Describer;
use self::ratchet::Ratchet;
use self::recorder::Recorder;
use crate::cli::Keq;
use crate::console::Console;
use crate::outcome::Outcome;

/// The entry of a shard's configuration that says which baseline judged it.
const BASELINE: &str = "baseline";

/// Stands between a run's outcomes and its report.
pub struct Gate {
    part: Option<Part>,
    ratchet: Option<Ratchet>,
    recorder: Recorder,
}

impl Gate {
    /// Reads the baseline, so that a mistake in it is known before anything is compiled.
    pub fn open(keq: &Keq) -> Result<Self, Error> {
        Ok(Self {
            part: keq.gate.shard,
            ratchet: Ratchet::open(keq)?,
            recorder: Recorder::default(),
        })
    }

    /// `error`, unless it would advise `--allow-empty` where the baseline would fail that too.
    pub fn explain(&self, error: crate::error::Error) -> crate::error::Error {
        match (error, self.ratchet.as_ref().and_then(Ratchet::first_proven)) {
            (crate::error::Error::NoPairs, Some(name)) => Error::AllGone(name.to_owned()).into(),
            (error, _) => error,
        }
    }

    /// Leaves only the shard's pairs in `collection`, and says in `report` what the run covers.
    pub fn begin(
        &mut self,
        keq: &Keq,
        filters: &[String],
        collection: &mut Collection,
        report: &mut Report,
    ) -> Result<(), crate::error::Error> {
        let (mut describer, pairs) = (Describer::new(collection), &collection.pairs);
        let setups = Vec::from_iter(pairs.iter().map(|pair| describer.describe(pair)));
        let is_own = |&at: &usize| {
            self.part
                .is_none_or(|it| it.holds(&pairs[at].package, &pairs[at].name))
        };
        let positions = Vec::from_iter((0..pairs.len()).filter(is_own));
        let has_pairs = |it: &&Member| pairs.iter().any(|pair| pair.package == it.name);
        let members = collection.members.iter().filter(has_pairs);
        report.defined = members
            .map(|it| (it.name.clone(), it.functions.clone()))
            .collect();
        report.selection = Some(selection::of(&keq.cargo, filters, collection));
        if let Some(Part { index, count }) = self.part {
            let mut configuration = origin::configuration(keq, collection);
            configuration.extend(
                self.ratchet
                    .iter()
                    .map(|it| (BASELINE.to_owned(), it.identity())),
            );
            report.shard = Some(Shard {
                index,
                count,
                revision: origin::revision(collection, &setups, &mut describer.meanings)?,
                commit: origin::commit(&collection.workspace_root),
                configuration,
                total: pairs.len(),
                positions,
                unknown: Unknown::new(),
            });
        }
        let own = setups.into_iter().enumerate().filter(|(at, _)| is_own(at));
        self.recorder = Recorder::new(own.map(|(_, setup)| setup).collect(), collection)?;
        keq.gate.keep_shard(collection);
        if let Some(ratchet) = &mut self.ratchet {
            ratchet.begin(report, self.part);
            (collection.pairs.iter()).for_each(|pair| ratchet.expect(&pair.package, &pair.name));
        }
        Ok(())
    }

    /// Takes the next pair, and gives back those that are ready for the report.
    pub fn pass(&mut self, mut pair: Pair, outcome: &Outcome) -> Vec<Pair> {
        let (verdict, record) = (pair.verdict, self.recorder.record(outcome));
        pair.statement = Some(serde_json::json!(record));
        match &mut self.ratchet {
            Some(ratchet) => ratchet.take(pair, Found { verdict, record }),
            None => vec![pair],
        }
    }

    /// Adds the pairs that have vanished to `report`, and writes the baseline if that is asked.
    pub fn end(self, report: &mut Report, console: Console) -> Result<(), Error> {
        (self.ratchet).map_or(Ok(()), |it| it.finish(report, self.part, console))
    }
}

impl GateFlags {
    /// Leaves only the shard's pairs in `collection`.
    pub fn keep_shard(&self, collection: &mut Collection) {
        if let Some(part) = self.shard {
            (collection.pairs).retain(|pair| part.holds(&pair.package, &pair.name));
        }
    }
}

/// A stored file's text, without the mark that some editors put first.
fn read_text(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(keq_limits::read(path)?).map_err(io::Error::other)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
