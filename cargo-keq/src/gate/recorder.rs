//! From a pair's outcome to what a baseline keeps of it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;

use keq_front_rust::{Collection, Member, Outlines, Pair, Switches};

use super::record::{Code, Compilation, Proof, Record, Reference};
use crate::engine::Footprint;
use crate::outcome::Outcome;

/// What is known of a pair before it is checked.
pub struct Setup {
    pub pair: Pair,
    pub reference: Reference,
    /// For each of its builds.
    pub compiled: Vec<Compilation>,
    /// See [`Code::sources`].
    pub sources: Option<String>,
}

#[derive(Default)]
pub struct Recorder {
    /// Of the pairs that are yet to be decided, in order.
    setups: VecDeque<Setup>,
    members: Vec<Member>,
    outlines: Outlines,
    /// By the crate's id.
    switches: HashMap<String, Switches>,
}

impl Recorder {
    pub fn new(
        setups: VecDeque<Setup>,
        collection: &Collection,
    ) -> Result<Self, keq_front_rust::Error> {
        let mut switches = HashMap::new();
        for pair in setups.iter().flat_map(|it| it.pair.builds()) {
            if !switches.contains_key(pair.krate.id()) {
                switches.insert(pair.krate.id().to_owned(), pair.krate.switches()?);
            }
        }
        Ok(Self {
            setups,
            members: collection.members.clone(),
            outlines: Outlines::default(),
            switches,
        })
    }

    /// That of the next pair.
    pub fn record(&mut self, outcome: &Outcome) -> Record {
        let setup = self.setups.pop_front().expect("each pair comes once");
        Record {
            code: code(&setup, outcome),
            proof: outcome
                .is_proof()
                .then(|| self.proof(&setup, outcome))
                .flatten(),
            reference: setup.reference,
        }
    }

    fn proof(&mut self, setup: &Setup, outcome: &Outcome) -> Option<Proof> {
        let footprint = outcome.builds.first()?.footprint.as_ref();
        let files = footprint
            .iter()
            .flat_map(|it| it.candidate.keys())
            .map(Path::new);
        let builds = setup
            .pair
            .builds()
            .zip(&setup.compiled)
            .zip(&outcome.builds);
        let proofs = builds.map(|((pair, compiled), outcome)| {
            let switches = &self.switches[pair.krate.id()];
            let compiled = Compilation {
                cfg: switches.flags.clone(),
                dependencies: switches.features(files.clone()),
                ..compiled.clone()
            };
            Proof::new(&outcome.finding, compiled)
        });
        let proof = proofs.reduce(|first, second| Some(first?.and(second?)))??;
        let through = footprint.map(|it| self.through(&setup.pair, it));
        Some(Proof {
            through: through.unwrap_or_default(),
            ..proof
        })
    }

    fn through(&mut self, pair: &Pair, footprint: &Footprint) -> BTreeSet<String> {
        let mut functions = BTreeSet::new();
        for (file, lines) in &footprint.candidate {
            let file = Path::new(file);
            let around = self.members.iter().filter(|it| file.starts_with(&it.root));
            let nearest = around.max_by_key(|it| it.root.as_os_str().len());
            if let Some(member) = nearest.filter(|it| it.name == pair.package) {
                functions.extend(self.outlines.functions_at(member, file, lines));
            }
        }
        // A pair's name stands for its own function, unless it is a port's and starts with the crate.
        if pair.name.starts_with(&pair.path) {
            functions.remove(&pair.path);
        }
        functions
    }
}

fn code(setup: &Setup, outcome: &Outcome) -> Option<Code> {
    // The route that reads a Rust reference in the second profile depends on the time.
    let builds = outcome
        .builds
        .iter()
        .take(if setup.reference.file.is_some() { 2 } else { 1 });
    let digests =
        builds.filter_map(|it| Some((it.profiles.concat(), it.footprint.clone()?.reference)));
    let code = Code {
        digests: digests.collect(),
        sources: setup.sources.clone(),
    };
    (!code.digests.is_empty()).then_some(code)
}
