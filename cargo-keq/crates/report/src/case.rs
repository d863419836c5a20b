//! What is said of each result. The formats differ only in how they set it out.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::document::{
    Claim, Counterexample, Judgement, Label, Location, Obligation, ObligationOutcome, Pair, Report,
    Root, Type, Vanished, Verdict, Verification,
};
use crate::standing::Standing;
use crate::text::one_line;

/// Inputs that take more room than this get a line each.
const LONGEST_INPUTS: usize = 72;
/// Of the further pairs that have one type's error.
const MOST_NAMED: usize = 3;

/// One result: a pair, a pair that vanished, a type that fails, or an obligation of one program.
pub(crate) struct Case<'a> {
    /// The package, or without one the file.
    pub group: &'a str,
    /// Unique in its group, and the same wherever the code moves.
    pub name: String,
    pub standing: Standing,
    /// What became of it, in a word or two.
    pub verdict: &'static str,
    /// The kind of result, as programs spell it.
    pub category: &'static str,
    /// The reason, the obligation's kind, or the baseline's word for the case.
    pub code: Option<&'a str>,
    /// One line that says what was found.
    pub headline: String,
    /// The attribute, or whatever else stands for it when nothing is wrong.
    pub home: Option<&'a Location>,
    /// The places that the headline is about. The first matters most.
    pub labels: Vec<Label>,
    /// The places that may be at fault.
    pub suspects: &'a [Label],
    /// The input on which it fails, and then what else is known of that.
    pub evidence: Vec<Remark>,
    /// What else there is to say.
    pub remarks: Vec<Remark>,
    pub seconds: f64,
    pub pair: Option<&'a Pair>,
    /// The type that its error is about.
    pub faulty_type: Option<&'a str>,
}

/// A heading, and its text.
pub(crate) type Remark = (&'static str, String);

impl Report {
    pub(crate) fn cases(&self) -> Vec<Case<'_>> {
        let pairs = self.pairs.iter().map(Case::of_pair);
        let vanished = self.vanished.iter().map(Case::of_vanished);
        let obligations = self.functions.iter().flat_map(Case::of_function);
        let types = self.failing_types().map(Case::of_type);
        let mut cases: Vec<_> = pairs
            .chain(vanished)
            .chain(types)
            .chain(obligations)
            .collect();

        let mut seen = HashMap::new();
        for case in &mut cases {
            let count = seen.entry((case.group, case.name.clone())).or_insert(0);
            *count += 1;
            if *count > 1 {
                case.name = format!("{} ({count})", case.name);
            }
        }
        cases
    }
}

/// The `cases`, with one for all the errors that are about one type: its own, or else the first.
pub(crate) fn once_for_each_type(mut cases: Vec<Case<'_>>) -> Vec<Case<'_>> {
    let mut at = 0;
    while let Some(first) = cases.get(at) {
        if let (group, about @ Some(_)) = (first.group, first.faulty_type) {
            let mut all = Vec::from_iter(
                cases.extract_if(at.., |it| (it.group, it.faulty_type) == (group, about)),
            );
            let mut kept = all.remove(all.iter().position(|it| it.pair.is_none()).unwrap_or(0));
            let names = Vec::from_iter(
                all.iter()
                    .filter_map(|it| Some(it.pair?.claim.name.as_str())),
            );
            let (named, further) = names.split_at(names.len().min(MOST_NAMED));
            let mut text = format!(
                "the type is also why these cannot be set up: `{}`",
                named.join("`, `")
            );
            text.extend((!further.is_empty()).then(|| format!(" and {} more", further.len())));
            kept.remarks
                .extend((!names.is_empty()).then_some(("note", text)));
            cases.insert(at, kept);
        }
        at += 1;
    }
    cases
}

impl<'a> Case<'a> {
    fn new(name: String, home: Option<&'a Location>, standing: Standing) -> Self {
        Self {
            group: home.map_or("", |at| &at.file),
            name,
            standing,
            verdict: "",
            category: "",
            code: None,
            headline: String::new(),
            home,
            labels: Vec::from_iter(home.map(|at| Label::bare(at.clone(), String::new()))),
            suspects: &[],
            evidence: Vec::new(),
            remarks: Vec::new(),
            seconds: 0.0,
            pair: None,
            faulty_type: None,
        }
    }

    /// `relation` stands between the two functions' names, and `rest` after them.
    fn of_claim(claim: &'a Claim, standing: Standing, relation: &str, rest: &str) -> Self {
        let case = Self::new(claim.title(), claim.location.as_ref(), standing);
        let (name, reference) = (&claim.name, &claim.reference);
        Self {
            group: claim.package.as_deref().unwrap_or(case.group),
            headline: one_line(&format!("`{name}` {relation} `{reference}`{rest}")),
            ..case
        }
    }

    pub fn of_pair(pair: &'a Pair) -> Self {
        let relation = match pair.verdict {
            Verdict::Equivalent => "is equivalent to",
            Verdict::NotEquivalent => "is not equivalent to",
            Verdict::Inconclusive => "is not proven equivalent to",
            Verdict::Error => "cannot be compared with",
        };
        // Of a proven pair, only the baseline can have something to object.
        let (objection, judgement) = match &pair.baseline {
            Some(it) if pair.verdict == Verdict::Equivalent && !it.passes => (Some(it), None),
            other => (None, other.as_ref()),
        };
        let message = objection.map(|it| &it.message).or(pair.message.as_ref());
        let message = message.map_or("", String::as_str);
        let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
        let why = match (objection, first) {
            (Some(_), _) => format!(", but fails the baseline: {first}"),
            (None, "") => String::new(),
            (None, _) => format!(": {first}"),
        };

        let mut remarks = Vec::from_iter((!rest.is_empty()).then(|| ("note", rest.to_owned())));
        remarks.extend(pair.bounded.then(|| {
            (
                "bounded",
                format!("proven only for {}", pair.bounds.join(", ")),
            )
        }));
        remarks.extend(unreached(pair).map(|text| ("unreached", text)));
        remarks.extend(headed("assumes", &pair.assumptions));
        remarks.extend(headed("note", &pair.notes));
        remarks.extend(judgement.map(|it| ("baseline", it.message.clone())));
        remarks.extend(pair.remedies.iter().map(|it| ("tried", it.sentence())));
        remarks.extend(headed("help", &pair.help));
        remarks.extend(pair.baseline.iter().flat_map(|it| headed("help", &it.help)));

        let mut case = Self::of_claim(&pair.claim, pair.standing(), relation, &why);
        (case.verdict, case.category, case.code) = match objection {
            Some(objection) => ("weakened", "baseline", Some(&*objection.kind)),
            None => (
                pair.verdict.words(),
                pair.verdict.name(),
                pair.reason.as_deref(),
            ),
        };
        if !pair.labels.is_empty() {
            case.labels = pair.labels.clone();
        }
        if let Some(counterexample) = &pair.counterexample {
            case.suspects = &counterexample.suspects;
            case.evidence = evidence(pair, counterexample);
        }
        Self {
            remarks,
            seconds: pair.seconds,
            pair: Some(pair),
            faulty_type: pair.faulty_type.as_deref(),
            ..case
        }
    }

    fn of_vanished(vanished: &'a Vanished) -> Self {
        let Judgement { kind, message, .. } = &vanished.baseline;
        let (relation, why) = ("is no longer paired with", format!(": {message}"));
        Self {
            verdict: "vanished",
            category: "baseline",
            code: Some(kind),
            remarks: headed("help", &vanished.baseline.help).collect(),
            ..Self::of_claim(&vanished.claim, vanished.standing(), relation, &why)
        }
    }

    fn of_type((own, standing): (&'a Type, Standing)) -> Self {
        let case = Self {
            group: &own.package,
            ..Self::new(own.title(), Some(&own.location), standing)
        };
        let Some(message) = &own.message else {
            let help = "pair and prove what it lacks; if it is meant to stay open, run with \
                        `--update-baseline` and have the baseline's diff reviewed";
            let why = own.sentence();
            return Self {
                verdict: "reopened",
                category: "baseline",
                code: Some("reopened"),
                headline: one_line(&format!("`{}` was closed, and now {why}", own.name)),
                remarks: vec![("help", help.to_owned())],
                ..case
            };
        };
        let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
        let note = (!rest.is_empty()).then(|| ("note", rest.to_owned()));
        Self {
            verdict: Verdict::Error.words(),
            category: Verdict::Error.name(),
            headline: one_line(first),
            faulty_type: Some(&own.name),
            remarks: note.into_iter().chain(headed("help", &own.help)).collect(),
            ..case
        }
    }

    /// One for each obligation, and one for the function where those do not tell all.
    fn of_function(function: &'a Verification) -> Vec<Self> {
        let obligations = function.obligations.iter();
        let mut cases = Vec::from_iter(obligations.map(|it| Self::of_obligation(function, it)));
        let worst = function.obligations.iter().map(|it| it.outcome).max();
        if function.message.is_some() || worst != Some(function.outcome) {
            let (name, outcome) = (&function.name, function.outcome);
            let why = function.message.as_deref().unwrap_or(outcome.words());
            cases.push(Self {
                verdict: outcome.words(),
                category: outcome.words(),
                headline: one_line(&format!("`{name}`: {why}")),
                ..Self::new(name.clone(), function.location.as_ref(), outcome.standing())
            });
        }
        cases[0].seconds = function.seconds;
        for case in &mut cases {
            case.remarks
                .extend(headed("assumes", &function.assumptions));
        }
        cases
    }

    fn of_obligation(function: &'a Verification, obligation: &'a Obligation) -> Self {
        let Obligation { kind, outcome, .. } = obligation;
        let (name, description) = (&function.name, &obligation.description);
        let finding = match outcome {
            ObligationOutcome::Verified => "is verified",
            ObligationOutcome::Unknown => "is undecided",
            ObligationOutcome::Failed => "fails",
        };
        let home = obligation.location.as_ref().or(function.location.as_ref());
        let mut case = Self::new(format!("{name}: {description}"), home, outcome.standing());
        for label in &mut case.labels {
            label.excerpt = obligation.excerpt.clone();
        }
        Self {
            verdict: outcome.words(),
            category: outcome.words(),
            code: Some(kind),
            headline: one_line(&format!(
                "an obligation of `{name}` {finding}: {description}"
            )),
            evidence: Vec::from_iter(obligation.inputs.iter().map(input)),
            remarks: Vec::from_iter(obligation.why.clone().map(|why| ("note", why))),
            ..case
        }
    }

    /// Whether it is a proof only for short inputs.
    pub fn is_bounded(&self) -> bool {
        self.standing == Standing::Proven && self.pair.is_some_and(|pair| pair.bounded)
    }

    /// The word under which it is counted.
    pub fn counts_as(&self) -> &'static str {
        if self.is_bounded() {
            "bounded"
        } else {
            self.verdict
        }
    }

    /// `not-equivalent/result`.
    pub fn rule(&self) -> Cow<'static, str> {
        match self.code {
            Some(code) => format!("{}/{code}", self.category).into(),
            None => self.category.into(),
        }
    }

    /// What each side does with the input reads best between these two.
    pub fn input_and_other_evidence(&self) -> (&[Remark], &[Remark]) {
        self.evidence.split_at(self.evidence.len().min(1))
    }

    /// The whole of it in plain lines, for where no source is quoted.
    pub fn message(&self, root: &Root) -> String {
        let remark = |(heading, text): &Remark| format!("{heading}: {text}");
        let labels = self.labels.iter().chain(self.suspects);
        let labels = labels.filter(|label| !label.text.is_empty()).map(|label| {
            let file = one_line(&root.shown(&label.location.file));
            format!("{file}:{}: {}", label.location.line, label.text)
        });
        let (input, evidence) = self.input_and_other_evidence();
        let mut lines = vec![self.headline.clone()];
        lines.extend(input.iter().map(remark));
        lines.extend(labels);
        lines.extend(evidence.iter().chain(&self.remarks).map(remark));
        lines.join("\n")
    }

    /// The lines to annotate, each with its file's path in the repository, the likeliest cause
    /// first. The attribute is among them unless another line of its file is.
    pub fn places_in_repository(&self, root: &Root) -> Vec<(String, Label)> {
        let mut labels = Vec::from_iter(self.suspects.iter().chain(&self.labels).cloned());
        let is_alone = |home: &&Location| labels.iter().all(|it| it.location.file != home.file);
        let home = self.home.filter(is_alone);
        labels.extend(home.map(|at| Label::bare(at.clone(), String::new())));

        let mut places: Vec<(String, Label)> = Vec::new();
        for label in labels {
            let at = &label.location;
            let is_new = !places.iter().any(|(_, it)| it.location.shares_line(at));
            let file = root
                .in_repository(&at.file)
                .filter(|_| is_new && at.line > 0);
            places.extend(file.map(|file| (file, label)));
        }
        places
    }
}

/// `no compared input runs lines 4-6, 9 of f`.
fn unreached(pair: &Pair) -> Option<String> {
    let runs = pair.unreached.chunk_by(|a, b| b.checked_sub(*a) == Some(1));
    let runs = Vec::from_iter(runs.map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    }));
    let lines = match pair.unreached.len() {
        0 => return None,
        1 => "line",
        _ => "lines",
    };
    let (runs, reference) = (runs.join(", "), &pair.claim.reference);
    Some(format!(
        "no compared input runs {lines} {runs} of `{reference}`"
    ))
}

fn headed(heading: &'static str, texts: &[String]) -> impl Iterator<Item = Remark> {
    texts.iter().map(move |text| (heading, text.clone()))
}

/// The input, how the sides differ on it, and how we know.
fn evidence(pair: &Pair, counterexample: &Counterexample) -> Vec<Remark> {
    // A fault of the signature holds for any input.
    if pair.reason.as_deref() == Some("abi") && counterexample.inputs.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![input(&counterexample.inputs)];
    lines.extend(counterexample.difference.iter().map(|it| {
        let text = format!(
            "{} is {} in {} and {} in {}",
            it.place, it.reference, pair.sides.reference, it.candidate, pair.sides.candidate
        );
        ("first difference", text)
    }));
    lines.extend(counterexample.profile.clone().map(|it| ("profile", it)));
    let confirmation = match (counterexample.replayed, &counterexample.interpreted) {
        (true, None) => "running both compiled functions".to_owned(),
        (true, Some(language)) => format!("running both functions, {language} in our interpreter"),
        (false, _) if matches!(pair.reason.as_deref(), Some("domain" | "abi")) => return lines,
        (false, _) => "our interpreter, not by a native run".to_owned(),
    };
    lines.push(("note", format!("confirmed by {confirmation}")));
    lines
}

fn input(inputs: &Map<String, Value>) -> Remark {
    let inputs = inputs.iter().map(|(name, value)| match value.as_str() {
        Some(text) => format!("{name} = {text}"),
        None => format!("{name} = {value}"),
    });
    let inputs: Vec<_> = inputs.collect();
    let one_line = inputs.join(", ");
    let text = match one_line.chars().count() {
        0 => "none".to_owned(),
        1..=LONGEST_INPUTS => one_line,
        _ => inputs.join("\n"),
    };
    ("input", text)
}
