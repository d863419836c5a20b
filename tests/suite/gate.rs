//! `--baseline`, `--shard` and `merge`.
//!
//! The files `tests/gate/*-v*.json` are as the first release of their format wrote them. They are
//! never written again.

use std::fs;

use expect_test::expect_file;
use serde_json::Value;

use crate::support::{Package, Run, SIGN_C, SIGN_RS, WRONG_RS, manifest, shared_target, text};

const JUDGED: [&str; 2] = ["--baseline", "baseline.json"];
const UPDATED: [&str; 3] = ["--baseline", "baseline.json", "--update-baseline"];
const SHARDS: [&str; 3] = ["1.json", "2.json", "3.json"];

fn sample(name: &str) -> String {
    Package::at("tests/gate").read(name)
}

fn document(run: &Run) -> Value {
    run.pairs();
    serde_json::from_str(&run.stdout).unwrap()
}

/// The report, without what depends on the machine's speed.
fn timeless(run: &Run) -> Value {
    let mut report = document(run);
    for pair in report["pairs"].as_array_mut().unwrap() {
        pair["seconds"].take();
        pair["cached"].take();
    }
    report
}

/// Each pair's name and judgement, with those that have vanished.
fn judgements(run: &Run) -> Vec<(String, Value)> {
    let report = document(run);
    let lists = ["pairs", "vanished"].map(|list| report[list].as_array());
    let pairs = lists.into_iter().flatten().flatten();
    let named = pairs.map(|pair| (text(&pair["name"]).to_owned(), pair["baseline"].clone()));
    named.collect()
}

fn merge(package: &Package, files: &[&str], flags: &[&str]) -> Run {
    package.keq(&[&["merge"], files, flags].concat())
}

#[test]
fn every_way_to_say_less_fails_the_baseline_in_one_run_and_in_shards() {
    let package = Package::new("ratchet", &sample("before.rs"));
    for file in ["legacy.c", "step.h"] {
        package.write(file, sample(file));
    }
    let frozen = sample("baseline-v1.json");
    package.write(
        "baseline.json",
        format!("\u{feff}{}", frozen.replace('\n', "\r\n")),
    );
    let prove = |flags: &[&str]| package.json(&[&JUDGED, flags, &["--cache-dir=cache"]].concat());

    let before = prove(&[]);
    before.exits(0).complains("can be tightened for");
    package.write("before.json", &before.stdout);
    merge(&package, &["before.json"], &UPDATED).exits(0);
    let written = package.read("baseline.json");
    let is_kept = |line: &str| written.contains(line.trim_end_matches(','));
    let is_reworded =
        |line: &&str| line.contains("keq-baseline") || line.contains("matching calls");
    let mut lines = frozen.lines().filter(|line| !is_reworded(line));
    assert!(lines.all(is_kept) && !written.contains(package.root.to_str().unwrap()));
    merge(&package, &["before.json"], &UPDATED)
        .exits(0)
        .complains("Unchanged");

    package.write("empty.json", r#"{"keq-baseline": 1, "pairs": []}"#);
    (merge(&package, &["before.json"], &["--baseline=empty.json"]).exits(3))
        .prints("the baseline does not have this pair");

    package.write("src/lib.rs", sample("after.rs"));
    let after = prove(&[]);
    let judged = judgements(after.exits(1));
    let mut lines = String::new();
    for (name, judgement) in &judged {
        let fails = |(other, it): &(String, Value)| other == name && it["passes"] == false;
        assert_eq!(
            judged.iter().any(fails),
            name.contains("weaker"),
            "{name}: {judgement}"
        );
        if let (Some(kind), message) = (judgement["kind"].as_str(), text(&judgement["message"])) {
            lines += &format!("{name} [{kind}] {message}\n");
        }
    }
    expect_file!["../gate/judgements.txt"].assert_eq(&lines);

    // The frozen file guards each pair that it has as well as the updated one does.
    package.write("after.json", &after.stdout);
    package.write("frozen.json", &frozen);
    let flags = ["--baseline=frozen.json", "--format=json"];
    let failing = |all: &[(String, Value)]| {
        let has = |name: &str| frozen.contains(&format!("\"{name}\""));
        let failing = all
            .iter()
            .filter(|(name, it)| it["passes"] == false && has(name));
        Vec::from_iter(failing.map(|(name, _)| name.clone()))
    };
    let by_frozen = judgements(&merge(&package, &["after.json"], &flags));
    assert_eq!(failing(&by_frozen), failing(&judged));

    for (index, file) in (1..).zip(SHARDS) {
        package.write(file, prove(&["--shard", &format!("{index}/3")]).stdout);
    }
    for flags in [&JUDGED[..], &[]] {
        let merged = merge(
            &package,
            &["3.json", "1.json", "2.json", "--format=json"],
            flags,
        );
        assert_eq!(timeless(merged.exits(1)), timeless(&after));
    }
    for format in ["human", "junit", "sarif", "github", "markdown"] {
        let merged = merge(&package, &SHARDS, &["--format", format]);
        merged
            .exits(1)
            .prints("no longer covers")
            .prints("its attribute is gone");
    }
    merge(&package, &SHARDS, &["--html=page"]).exits(1);
    assert!(package.read("page/index.html").contains("no longer covers"));
    merge(&package, &SHARDS, &UPDATED)
        .exits(0)
        .prints("the update accepts that");
    merge(&package, &SHARDS, &JUDGED).exits(0);
}

#[test]
fn a_run_judges_and_updates_only_the_pairs_that_it_was_asked_for() {
    let workspace = Package::empty("ratchet_workspace");
    let set = |more: &str| {
        workspace.write(
            "Cargo.toml",
            format!("[workspace]\nresolver = \"3\"\n{more}"),
        )
    };
    set("members = [\"gate_a\", \"gate_b\"]");
    for name in ["gate_a", "gate_b"] {
        workspace.write(&format!("{name}/Cargo.toml"), manifest(name, ""));
        workspace.write(&format!("{name}/src/lib.rs"), SIGN_RS);
        workspace.write(&format!("{name}/legacy.c"), SIGN_C);
    }
    let run = |gate: &[&str], flags: &[&str]| workspace.keq(&[gate, flags].concat());
    run(&UPDATED, &[]).exits(0);
    let written = workspace.read("baseline.json");
    run(&UPDATED, &["-p", "gate_a"]).exits(0);
    run(&UPDATED, &["other", "--allow-empty"]).exits(0);
    assert_eq!(workspace.read("baseline.json"), written);

    set(
        "members = [\"gate_a\", \"gate_b\"]\ndefault-members = [\"gate_a\"]\n\
         metadata.keq.c_ub = \"exclude\"\n[profile.dev.package.gate_a]\noverflow-checks = false",
    );
    (run(&JUDGED, &[]).exits(1))
        .prints("gains an assumption: only inputs on which C is defined")
        .prints("another profile: `overflow-checks = false")
        .prints("cargo does not build `gate_b` by default");

    set("members = [\"gate_a\", \"gate_b\"]");
    workspace.write("gate_b/Cargo.toml", manifest("gate_renamed", ""));
    let in_member = run(
        &JUDGED,
        &["--manifest-path=gate_b/Cargo.toml", "--format=json"],
    );
    let mut kinds = judgements(in_member.exits(1)).into_iter();
    assert!(kinds.any(|(_, it)| it["kind"] == "vanished"));

    set("members = [\"gate_a\"]");
    workspace.write("gate_a/src/lib.rs", "");
    workspace.write("gate_a/src/main.rs", format!("{SIGN_RS} fn main() {{}}"));
    run(&JUDGED, &[]).exits(1).prints("binary = gate_a");
    workspace.write("gate_a/src/main.rs", "fn main() {}");
    run(&JUDGED, &[]).exits(2).complains("such as `sign`");
    let run = run(&JUDGED, &["--allow-empty", "--format=json"]);
    let judged = judgements(run.exits(1));
    assert_eq!(
        Vec::from_iter(judged.iter().map(|(_, it)| text(&it["kind"]))),
        ["vanished"; 2]
    );
}

#[test]
fn other_features_fail_a_baseline_that_records_them() {
    let features = "[features]\ndefault = ['a']\na = []\nb = []";
    let package = Package::with_manifest("featured", features, SIGN_RS);
    let frozen = sample("baseline-v2.json");
    package.write("baseline.json", &frozen);
    let other = package.json(&["--no-default-features", "--features=b"]);
    package.write("other.json", &other.exits(0).stdout);
    package.write("same.json", &package.json(&JUDGED).exits(0).stdout);
    (merge(&package, &["other.json"], &JUDGED).exits(1))
        .prints("is built with the feature `b`, and was proven without it")
        .prints("is built without the feature `a`");

    let mut earlier: Value = serde_json::from_str(&frozen).unwrap();
    earlier["keq-baseline"] = 1.into();
    let compiled = earlier["pairs"][0]["proof"]["compiled"].as_object_mut();
    compiled.unwrap().remove("features");
    package.write("baseline.json", earlier.to_string());
    (merge(&package, &["other.json"], &JUDGED).exits(0)).complains("can be tightened");
    merge(&package, &["same.json"], &UPDATED).exits(0);
    merge(&package, &["other.json"], &JUDGED).exits(1);
}

#[test]
fn shards_know_their_revision_by_its_content() {
    // `sign` is in shard 3 of 3, and `wrong` in shard 1.
    let library = format!("{SIGN_RS}{}", WRONG_RS.replace("legacy.c", "other_shard.c"));
    let [here, there] = ["revision", "revision elsewhere"].map(|folder| {
        let package = Package::empty(folder);
        package.write("Cargo.toml", manifest("revised", "[workspace]"));
        package.write("src/lib.rs", &library);
        package.write("legacy.c", SIGN_C);
        package.write("other_shard.c", "#include \"other_shard.h\"");
        package.write("other_shard.h", "not C");
        package
    });
    let listed = here.json(&["list", "--shard=3/3"]).exits(0).pairs();
    assert_eq!(
        Vec::from_iter(listed.iter().map(|it| text(&it["name"]))),
        ["sign"]
    );
    here.json(&["--shard=3/3"])
        .exits(0)
        .finds(&["sign: equivalent"]);
    let compiled = fs::read_dir(shared_target().join("keq/c")).unwrap();
    let mut compiled = compiled.map(|file| file.unwrap().file_name());
    assert!(!compiled.any(|name| name.to_string_lossy().starts_with("other_shard")));

    let revision = |package: &Package| {
        let run = package.json(&["--shard=2/3"]);
        document(run.exits(0).finds(&[]))["shard"]["revision"].take()
    };
    let first = revision(&here);
    assert_eq!(revision(&there), first);
    there.write("other_shard.h", "still not C");
    assert_ne!(revision(&there), first);
    here.write("src/lib.rs", library.replace("x >= 0", "x > 0"));
    assert_ne!(revision(&here), first);
}

/// A folder with the frozen shards, in which one pair is proven, one refuted and one undecided.
fn with_frozen_shards(folder: &str) -> Package {
    let package = Package::empty(folder);
    for (index, file) in (1..).zip(SHARDS) {
        package.write(file, sample(&format!("shard-{index}-v1.json")));
    }
    package
}

#[test]
fn stored_reports_open_and_no_update_lets_a_refuted_pair_pass() {
    let package = with_frozen_shards("stored reports");
    let all = [
        "sign: equivalent",
        "wrong: not-equivalent result",
        "open: inconclusive vacuous",
    ];
    merge(&package, &SHARDS, &["--format=json"])
        .exits(1)
        .finds(&all);
    merge(&package, &SHARDS, &UPDATED).exits(1);
    merge(&package, &SHARDS, &JUDGED)
        .exits(1)
        .prints("known to be undecided");
    assert!(!package.read("baseline.json").contains("wrong"));

    package.write("whole.json", sample("report-v1.json"));
    merge(&package, &["whole.json"], &[])
        .exits(2)
        .prints("not equivalent");
    merge(&package, &["whole.json"], &JUDGED)
        .exits(2)
        .complains("no baseline can judge it");
}

#[test]
fn reports_that_are_not_one_whole_run_are_refused() {
    let package = with_frozen_shards("broken shards");
    let refuses = |files: &[&str], why| {
        assert_eq!(
            merge(&package, files, &[]).exits(2).complains(why).stdout,
            ""
        );
    };
    refuses(&["1.json", "3.json"], "shard 2/3 is missing");
    refuses(
        &["1.json", "2.json", "2.json", "3.json"],
        "are both shard 2/3",
    );
    refuses(&["1.json", "absent.json"], "cannot read `absent.json`");

    let shard = sample("shard-2-v1.json");
    let edited = |place: &str, value: Value| {
        let mut report: Value = serde_json::from_str(&shard).unwrap();
        *report.pointer_mut(place).unwrap() = value;
        report.to_string()
    };
    for (contents, why) in [
        (String::new(), "is cut short"),
        (shard[..shard.len() / 2].to_owned(), "is cut short"),
        (edited("/pairs", Value::Array(Vec::new())), "is cut short"),
        (edited("/schema", 2.into()), "has format version 2"),
        (edited("/shard", Value::Null), "is of a whole run"),
        (edited("/shard/index", 0.into()), "there is no shard 0/3"),
        (edited("/shard/count", 4.into()), "of different splits"),
        (
            edited("/shard/positions/0", 2.into()),
            "each of the run's 3 pairs once",
        ),
        (edited("/shard/revision", "0".into()), "different revisions"),
        (edited("/shard/commit", "0".into()), "different revisions"),
        (
            edited("/shard/configuration/profile", "release".into()),
            "`release`",
        ),
        (
            edited("/selection/filters", vec!["s"].into()),
            "filters or packages differ",
        ),
    ] {
        package.write("2.json", contents);
        refuses(&SHARDS, why);
    }
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_run_and_is_left_alone() {
    let package = Package::empty("broken baseline");
    package
        .keq(&JUDGED)
        .exits(2)
        .complains("`baseline.json` does not exist");
    package
        .keq(&["--update-baseline"])
        .exits(2)
        .complains("needs `--baseline FILE`");
    package
        .keq(&["list", "--baseline=x"])
        .exits(2)
        .complains("goes only with");
    package
        .keq(&["build", "--shard=1/2"])
        .exits(2)
        .complains("goes only with");

    let frozen = sample("baseline-v1.json");
    for (contents, why) in [
        (frozen[..frozen.len() / 2].to_owned(), "is damaged: EOF"),
        (format!("<<<<<<< HEAD\n{frozen}"), "line 1 column 1"),
        (
            frozen.replace("baseline\": 1", "baseline\": 4"),
            "has format version 4",
        ),
        (
            frozen.replace("assumptions", "asumptions"),
            "unknown field `asumptions`",
        ),
        (frozen.replace("(ult", "(ulx"), "makes no sense at `ulx`"),
        (
            frozen.replace("\"inconclusive\"", "\"equivalent\""),
            "has no `proof`",
        ),
    ] {
        package.write("baseline.json", &contents);
        package.keq(&UPDATED).exits(2).complains(why);
        assert_eq!(package.read("baseline.json"), contents);
    }
    assert_eq!(fs::read_dir(&package.root).unwrap().count(), 1);
}
