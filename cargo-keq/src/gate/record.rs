//! What a baseline keeps of one pair, and whether a later proof says as much.

use std::collections::{BTreeMap, BTreeSet};

use keq_budget::Work;
use keq_explain::{Finding, Loss, Statement};
use serde::{Deserialize, Serialize};

use super::upgrade;

/// A pair's `statement` in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub reference: Reference,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Only a proven pair has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    /// From the package's folder, or from `{pkg:NAME}`. A reference in Rust has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub function: String,
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.function),
            None => f.write_str(&self.function),
        }
    }
}

/// The code that the reference can reach. Versions 1 and 2 do not have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    /// By profile; see [`keq_explain::digests`].
    pub digests: BTreeMap<String, Vec<String>>,
    /// Of its C files and their headers, which outlasts a new compiler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<String>,
}

impl Code {
    /// Other flags are not its concern.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        let differs = |(profile, digests): (&String, &Vec<String>)| {
            let was = earlier.digests.get(profile);
            was.is_some_and(|was| !digests.iter().any(|digest| was.contains(digest)))
        };
        (self.sources.is_none() || self.sources != earlier.sources)
            && self.digests.iter().any(differs)
    }
}

/// How a pair's two sides are compiled, as far as that gives them their meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compilation {
    /// The profile's name. Versions 1 and 2 have neither this nor `scripts`, `cfg` and `dependencies`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The flags of each C file, without those of build scripts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub c: BTreeMap<String, String>,
    /// All the flags of each C file that a build script adds to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<String, String>,
    /// The settings of cargo's profile.
    pub rust: String,
    /// The package's features that are on, if it has any. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<BTreeSet<String>>,
    /// The crate's other `--cfg`s, and the processor's features.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cfg: BTreeSet<String>,
    /// The features of the dependencies that the proof may rest on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub compiled: Compilation,
    /// Those that `states` does not hold by their meaning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    pub states: Statement,
    /// The package's other functions that it runs through.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub through: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second: Option<Second>,
}

/// A proof in its second profile. What is missing is as in the first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Second {
    pub compiled: Compilation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumptions: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub states: Option<Statement>,
}

/// A proof in one profile.
#[derive(Clone, Copy)]
struct Build<'a> {
    compiled: &'a Compilation,
    assumptions: &'a [String],
    states: &'a Statement,
}

/// A way in which a pair falls short of the baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortfall {
    /// The word for it in reports.
    pub kind: &'static str,
    /// With the pair as its unspoken subject.
    pub phrase: String,
}

impl Proof {
    /// `None` unless the finding is a proof, and says what it states.
    pub fn new(finding: &Finding, compiled: Compilation) -> Option<Self> {
        let stated = finding.stated.as_ref()?;
        let mut assumptions = finding.assumptions.clone();
        assumptions.retain(|assumption| !stated.assumptions.contains(assumption));
        assumptions.sort();
        assumptions.dedup();
        Some(Self {
            compiled,
            assumptions,
            states: stated.statement.clone(),
            through: BTreeSet::new(),
            second: None,
        })
    }

    /// With the proof in a second profile.
    pub fn and(self, other: Self) -> Self {
        // A digest of code depends on the route, and that of the second profile on the time.
        let is_alike = other.states == self.states
            || other.states.has_code() && other.states.is_written_like(&self.states);
        let second = Second {
            compiled: other.compiled,
            assumptions: Some(other.assumptions).filter(|it| *it != self.assumptions),
            states: Some(other.states).filter(|_| !is_alike),
        };
        Self {
            second: Some(second),
            ..self
        }
    }

    /// Whether version 1 or 2 recorded it.
    pub fn is_outdated(&self) -> bool {
        self.compiled.profile.is_none()
    }

    /// Says why its formulas cannot be read, if they cannot.
    pub fn validate(&self) -> Result<(), String> {
        self.builds().try_for_each(|build| build.states.validate())
    }

    /// Takes over `earlier`'s formulas where they read the same. Another compiler may give the same
    /// meaning another formula, which nobody need review.
    pub fn keep_formulas(&mut self, earlier: &Self) {
        let is_shared = |it: &Self| it.second.as_ref().is_none_or(|it| it.states.is_none());
        if is_shared(self) && is_shared(earlier) && earlier.states.is_written_like(&self.states) {
            self.states = earlier.states.clone();
        }
    }

    fn builds(&self) -> impl Iterator<Item = Build<'_>> {
        let first = Build {
            compiled: &self.compiled,
            assumptions: &self.assumptions,
            states: &self.states,
        };
        let second = self.second.as_ref().map(|second| Build {
            compiled: &second.compiled,
            assumptions: second.assumptions.as_ref().unwrap_or(&self.assumptions),
            states: second.states.as_ref().unwrap_or(&self.states),
        });
        [first].into_iter().chain(second)
    }

    /// The ways in which it is not shown to say all that `earlier` did, in each of its profiles.
    pub fn shortfalls(&self, earlier: &Self, patience: Work) -> Vec<Shortfall> {
        let assumed = Vec::from_iter(earlier.builds().flat_map(|it| it.assumptions));
        let mut all = Vec::new();
        for was in earlier.builds() {
            let likeness = |is: &Build| {
                let (is, was) = (is.compiled, was.compiled);
                (
                    is.profile == was.profile,
                    is.rust == was.rust,
                    is.profile == self.compiled.profile,
                )
            };
            let is = self
                .builds()
                .max_by_key(likeness)
                .expect("there is a first");
            let own = match (&was.compiled.profile, likeness(&is)) {
                (Some(profile), (false, false, _)) => vec![Shortfall {
                    kind: "other-flags",
                    phrase: format!("is no longer proven in the profile `{profile}`"),
                }],
                _ => is.shortfalls(was, &assumed, patience),
            };
            let fresh = Vec::from_iter(own.into_iter().filter(|it| !all.contains(it)));
            all.extend(fresh);
        }
        all
    }
}

impl Build<'_> {
    fn shortfalls(self, earlier: Self, assumed: &[&String], patience: Work) -> Vec<Shortfall> {
        let is_upgrade = earlier.compiled.profile.is_none() && self.compiled.profile.is_some();
        let of_kind = |kind| move |phrase| Shortfall { kind, phrase };
        let is_known =
            |it: &&String| assumed.contains(it) || is_upgrade && upgrade::was_assumed(it, assumed);
        let gained = self.assumptions.iter().filter(|it| !is_known(it));
        let gained = gained.map(|assumption| format!("gains an assumption: {assumption}"));
        // This release may lower the same options to other code.
        let weakenings =
            match is_upgrade && earlier.states.has_code() && self.states.repeats(earlier.states) {
                true => Vec::new(),
                false => self.states.weakenings(earlier.states, patience),
            };
        let weakenings = weakenings.into_iter().map(|weakening| Shortfall {
            kind: match weakening.loss {
                Loss::Inputs => "narrower",
                Loss::Option => "other-options",
            },
            phrase: weakening.phrase,
        });
        let compiled = self.compiled.changes(earlier.compiled).into_iter();
        (gained.map(of_kind("new-assumption")))
            .chain(weakenings)
            .chain(compiled.map(of_kind("other-flags")))
            .collect()
    }
}

impl Compilation {
    /// No flag is weaker or stronger than another: each gives another program.
    fn changes(&self, earlier: &Self) -> Vec<String> {
        let quoted = |flags: &str| match flags {
            "" => "no flags".to_owned(),
            _ => format!("`{flags}`"),
        };
        let mut changes = Vec::new();
        let knows_all = self.profile.is_some() && earlier.profile.is_some();
        let [is, was] = [self, earlier].map(|own| {
            let scripts = own.scripts.iter().filter(|_| knows_all);
            BTreeMap::from_iter(own.c.iter().chain(scripts))
        });
        for (file, flags) in &is {
            match was.get(file) {
                None => changes.push(format!("has the further C source `{file}`")),
                Some(was) if was != flags => changes.push(format!(
                    "compiles `{file}` with {}, and did with {}",
                    quoted(flags),
                    quoted(was)
                )),
                Some(_) => {}
            }
        }
        let lost = earlier.c.keys().filter(|file| !self.c.contains_key(*file));
        changes.extend(lost.map(|file| format!("no longer has the C source `{file}`")));
        if self.rust != earlier.rust {
            let (was, is) = (&earlier.rust, &self.rust);
            changes.push(format!(
                "is built under another profile: `{is}`, where it had `{was}`"
            ));
        }
        let mut switch =
            |is: &BTreeSet<String>, was: &BTreeSet<String>, what: &dyn Fn(&str) -> String| {
                let gained = is.difference(was).map(|it| ("with", it, "without"));
                let lost = was.difference(is).map(|it| ("without", it, "with"));
                changes.extend(gained.chain(lost).map(|(now, name, then)| {
                    format!("is built {now} {}, and was proven {then} it", what(name))
                }));
            };
        if let Some(was) = &earlier.features {
            let is = self.features.clone().unwrap_or_default();
            switch(&is, was, &|name| format!("the feature `{name}`"));
        }
        if knows_all {
            switch(&self.cfg, &earlier.cfg, &|flag| format!("`{flag}`"));
        }
        for (owner, is) in &self.dependencies {
            if let Some(was) = earlier.dependencies.get(owner) {
                switch(is, was, &|name| {
                    format!("the feature `{name}` of `{owner}`")
                });
            }
        }
        changes
    }
}
