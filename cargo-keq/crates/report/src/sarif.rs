//! SARIF 2.1.0, for code scanning: a result for each thing that is not proven.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::case::Case;
use crate::document::{Label, Location, Pair, Report, Root};
use crate::standing::Standing;
use crate::text::{one_line, printable};
use crate::{Abandoned, json as plain_json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// What stands for the top of the repository.
const BASE: &str = "SRCROOT";
const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// The report of a run.
pub fn render(report: &Report) -> String {
    let root = &report.root;
    let mut rules: Vec<Value> = Vec::new();
    let mut results = Vec::new();
    for case in report.cases() {
        if case.standing == Standing::Proven {
            continue;
        }
        let id = case.rule();
        let index = rules.iter().position(|rule| rule["id"] == *id);
        results.push(result(&case, index.unwrap_or(rules.len()), root));
        rules.extend(index.is_none().then(|| rule(&case)));
    }

    let partial = report.partial();
    let warnings = (partial.iter()).map(|why| json!({"level": "warning", "message": message(why)}));
    // Code scanning closes the alerts that an upload of the same category lacks.
    let category = match (&report.shard, &report.filter) {
        (_, Some(_)) => "cargo-keq/filtered/".to_owned(),
        (Some(shard), None) => format!("cargo-keq/shard-{}-of-{}/", shard.index, shard.count),
        (None, None) => "cargo-keq/".to_owned(),
    };
    log(json!({
        "tool": tool(rules),
        "automationDetails": {"id": category, "description": message(&report.tally())},
        "invocations": [{
            "executionSuccessful": true,
            "toolConfigurationNotifications": Vec::from_iter(warnings),
        }],
        "originalUriBaseIds": {BASE: {"uri": file_uri(&root.top().join(""))}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }))
}

/// A run without `results`, which in SARIF is not the same as one that found nothing.
pub fn abandoned(run: &Abandoned) -> String {
    log(json!({
        "tool": tool(Vec::new()),
        "invocations": [{
            "executionSuccessful": false,
            "toolExecutionNotifications": [{"level": "error", "message": message(&run.text())}],
        }],
    }))
}

fn log(run: Value) -> String {
    plain_json::render(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn tool(rules: Vec<Value>) -> Value {
    let version = env!("CARGO_PKG_VERSION");
    json!({"driver": {"name": "cargo-keq", "semanticVersion": version, "rules": rules}})
}

fn rule(case: &Case) -> Value {
    let description = match (case.category, case.code.unwrap_or("")) {
        ("not-equivalent", "domain") => "One side accepts a value that the other cannot take",
        ("not-equivalent", "abi") => "The reference's callers cannot call the exported candidate",
        ("not-equivalent", "result") => "The two sides return different results",
        ("not-equivalent", "memory") => "The two sides leave different values in memory",
        ("not-equivalent", "calls") => "The two sides call external functions differently",
        ("not-equivalent", "panic") => "The candidate stops where the reference returns",
        ("not-equivalent", "abort") => "The reference stops where the candidate returns",
        ("not-equivalent", "c-undefined") => "Only the reference is undefined on some input",
        ("not-equivalent", "rust-undefined") => "Only the candidate is undefined on some input",
        ("not-equivalent", "termination") => "Only one side ends on some input",
        ("not-equivalent", _) => "An input tells the two sides apart",
        ("inconclusive", "timeout") => {
            "The work or the memory allowed ran out before the pair was decided"
        }
        ("inconclusive", "loop") => "A loop was neither unrolled to its end nor proven",
        ("inconclusive", "unsupported") => "A path reaches something that is not modelled",
        ("inconclusive", "extent") => "The reference leaves the memory that it was said to get",
        ("inconclusive", "vacuous") => "No input is left to compare",
        ("inconclusive", _) => "The pair was neither proven nor refuted",
        ("baseline", _) => "A proof that the baseline records is gone or weaker",
        ("failed", _) => "An input breaks one of the program's own obligations",
        ("unknown", _) => "One of the program's own obligations was not decided",
        _ => "The pair cannot be set up",
    };
    let help = "The result's message says what was found, and what to try.";
    let is_undecided = matches!(case.category, "inconclusive" | "unknown");
    json!({
        "id": case.rule(),
        "shortDescription": {"text": description},
        "fullDescription": {"text": format!("{description}.")},
        "help": {"text": format!("{description}. {help}")},
        "defaultConfiguration": {"level": if is_undecided { "warning" } else { "error" }},
    })
}

fn result(case: &Case, rule_index: usize, root: &Root) -> Value {
    // An alert must stand on a file of the repository, even that of a pair which has vanished.
    let inside = case.places_in_repository(root).into_iter();
    let mut places: Vec<_> = inside.map(|(_, label)| label).collect();
    if places.is_empty() {
        places.push(Label::bare(Location::line("Cargo.toml", 1), String::new()));
    }
    let outside = case.labels.iter().cloned();
    places.extend(outside.filter(|it| root.in_repository(&it.location.file).is_none()));
    let mut places = places.iter().map(|label| location(label, root));
    let main = Vec::from_iter(places.next());
    let related = places.enumerate().map(|(index, mut place)| {
        place["id"] = json!(index + 1);
        place
    });

    let mut result = json!({
        "ruleId": case.rule(),
        "ruleIndex": rule_index,
        "level": match case.standing {
            Standing::Failed | Standing::Broken => "error",
            Standing::Undecided => "warning",
            Standing::Proven | Standing::Tolerated => "note",
        },
        "message": message(&case.message(root)),
        "locations": main,
        "relatedLocations": Vec::from_iter(related),
        "codeFlows": case.pair.map_or(Vec::new(), |pair| code_flows(pair, root)),
        // Neither a line that moves nor another counterexample makes a new alert.
        "partialFingerprints": {"keqName/v1": one_line(&format!("{}: {}", case.group, case.name))},
    });
    if case.standing == Standing::Tolerated {
        let justification = "the baseline lets it pass";
        result["suppressions"] = json!([{"kind": "external", "justification": justification}]);
    }
    result
}

/// The lines that each side runs on the counterexample.
fn code_flows(pair: &Pair, root: &Root) -> Vec<Value> {
    let Some(counterexample) = &pair.counterexample else {
        return Vec::new();
    };
    let sides = [
        (&pair.sides.candidate, &counterexample.lines.candidate),
        (&pair.sides.reference, &counterexample.lines.reference),
    ];
    let sides = sides.into_iter().filter(|(_, lines)| !lines.is_empty());
    let flows = sides.map(|(side, lines)| {
        let steps = lines.iter().map(|line| {
            let mut labels = counterexample.suspects.iter().chain(&pair.labels);
            let label = labels.find(|label| label.location.shares_line(line));
            let passing = || Label::bare(line.clone(), format!("{side} runs this line"));
            json!({"location": location(&label.cloned().unwrap_or_else(passing), root)})
        });
        json!({
            "message": message(&format!("what {side} does with the input")),
            "threadFlows": [{"locations": Vec::from_iter(steps)}],
        })
    });
    flows.collect()
}

fn location(label: &Label, root: &Root) -> Value {
    let Location { file, line, .. } = &label.location;
    let artifact = match root.in_repository(file) {
        Some(path) => json!({"uri": encoded(&path), "uriBaseId": BASE}),
        None => json!({"uri": file_uri(&root.absolute(file))}),
    };
    let mut region = json!({"startLine": line.max(&1)});
    if let Some(columns) = label.columns() {
        region["startColumn"] = json!(columns.start);
        region["endColumn"] = json!(columns.end);
    }
    let mut place = json!({"physicalLocation": {"artifactLocation": artifact, "region": region}});
    if !label.text.is_empty() {
        place["message"] = message(&label.text);
    }
    place
}

/// In a message, braces would be placeholders and `[text](target)` a link.
fn message(text: &str) -> Value {
    let text = printable(text).replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "\\](")})
}

fn file_uri(path: &Path) -> String {
    format!("file://{}", encoded(&path.to_string_lossy()))
}

fn encoded(path: &str) -> String {
    utf8_percent_encode(path, NOT_IN_A_PATH).to_string()
}
