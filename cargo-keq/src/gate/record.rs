//! What a baseline keeps of one pair, and whether a later proof says as much.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use keq_check::{Finding, Loss, Statement};
use serde::{Deserialize, Serialize};

/// A pair's `statement` in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub reference: Reference,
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

/// How a pair's two sides are compiled, as far as that gives them their meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compilation {
    /// The flags of each C file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub c: BTreeMap<String, String>,
    /// The settings of cargo's profile.
    pub rust: String,
    /// The package's features that are on, if it has any. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<BTreeSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub compiled: Compilation,
    /// Those that `states` does not hold by their meaning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    pub states: Statement,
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
        })
    }

    /// The ways in which it is not shown to say all that `earlier` did.
    pub fn shortfalls(&self, earlier: &Self, patience: Duration) -> Vec<Shortfall> {
        let of_kind = |kind| move |phrase| Shortfall { kind, phrase };
        let gained = (self.assumptions.iter()).filter(|it| !earlier.assumptions.contains(it));
        let gained = gained.map(|assumption| format!("gains an assumption: {assumption}"));
        let weakenings = self.states.weakenings(&earlier.states, patience);
        let weakenings = weakenings.into_iter().map(|weakening| Shortfall {
            kind: match weakening.loss {
                Loss::Inputs => "narrower",
                Loss::Option => "other-options",
            },
            phrase: weakening.phrase,
        });
        let compiled = self.compiled.changes(&earlier.compiled).into_iter();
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
        for (file, flags) in &self.c {
            match earlier.c.get(file) {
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
        if let Some(was) = &earlier.features {
            let is = self.features.clone().unwrap_or_default();
            let gained = is.difference(was).map(|it| ("with", it, "without"));
            let lost = was.difference(&is).map(|it| ("without", it, "with"));
            changes.extend(gained.chain(lost).map(|(now, name, then)| {
                format!("is built {now} the feature `{name}`, and was proven {then} it")
            }));
        }
        changes
    }
}
