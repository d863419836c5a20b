//! Each package under tests/pairs gets the verdicts in its expected.toml.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::support::{Package, repository, text, verdict};

macro_rules! packages {
    ($($name:ident),* $(,)?) => {
        const PACKAGES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                by_each_route(stringify!($name));
            }
        )*
    };
}

packages! {
    attribute,
    basics,
    binding,
    c,
    callbacks,
    calls,
    deep,
    edition2015,
    families,
    field,
    foreign,
    identity,
    idioms,
    inputs,
    library,
    loops,
    memory,
    outside,
    owned,
    pointers,
    profiles,
    recipes,
    replay,
    represents,
    scalar,
    sha256,
    shared,
    shipped,
    standard,
    summaries,
    traps,
    undefined,
}

#[test]
fn every_package_is_run() {
    for folder in fs::read_dir(repository().join("tests/pairs")).unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        assert!(PACKAGES.contains(&&*name), "add `{name}` to {}", file!());
    }
}

/// By default, then in `dev` with both front ends, which takes what the first run decided from the
/// cache.
fn by_each_route(name: &str) {
    let (path, cache) = (format!("tests/pairs/{name}"), format!("cache-of-{name}"));
    let cache = format!("--cache-dir={}", Package::empty(&cache).root.display());
    let in_release = compare(&path, &[&cache]);
    // MIR would follow the real code of the tuned routines, until its work ran out.
    if !["profiles", "standard", "summaries"].contains(&name) {
        let again = [&cache, "--frontend=both", "--profile=dev"];
        compare_except(&path, &again, &in_release);
    }
}

/// Proves the package at `path`, and holds the verdicts against its expected.toml. Gives the
/// functions that have a verdict which only `release` decides.
pub fn compare(path: &str, arguments: &[&str]) -> Vec<String> {
    compare_except(path, arguments, &[])
}

fn compare_except(path: &str, arguments: &[&str], skipped: &[String]) -> Vec<String> {
    let package = Package::at(path);
    let table: toml::Table = package.read("expected.toml").parse().unwrap();
    let mut cases: BTreeMap<String, (Vec<&str>, Vec<Value>)> = BTreeMap::new();
    for (name, value) in &table {
        let all = value
            .as_array()
            .map_or(std::slice::from_ref(value), |it| it);
        cases.entry(name.clone()).or_default().0 = all.iter().flat_map(|it| it.as_str()).collect();
    }
    for pair in package
        .json(&[arguments, &["--no-remedies"]].concat())
        .pairs()
    {
        let name = text(&pair["name"]).to_owned();
        cases.entry(name).or_default().1.push(pair);
    }

    cases.retain(|name, _| !skipped.contains(name));
    let mut wrong = String::new();
    for (name, (expected, found)) in &cases {
        let fit = |(expected, found): (&&str, &Value)| allows(expected, found);
        if expected.len() != found.len() || !expected.iter().zip(found).all(fit) {
            let found = found.iter();
            let found: Vec<_> = found
                .map(|pair| format!("{} ({})", verdict(pair), text(&pair["message"])))
                .collect();
            wrong += &format!("{name}: expected {expected:?}, found {found:?}\n");
        }
        for help in found.iter().map(|pair| pair["help"].to_string()) {
            if help.contains("the native run broke off") || help.contains("this is a bug") {
                wrong += &format!("{name}: {help}\n");
            }
        }
    }
    assert!(wrong.is_empty(), "in {path}:\n{wrong}");
    cases.retain(|_, (_, found)| found.iter().any(|pair| pair["profiles"][0] == "release"));
    cases.into_keys().collect()
}

/// `expected` is a verdict and then, for those that have one, the right reasons joined by `|`.
fn allows(expected: &str, pair: &Value) -> bool {
    let (verdict, reasons) = expected.split_once(' ').unwrap_or((expected, ""));
    pair["verdict"] == verdict && reasons.split('|').any(|it| it == text(&pair["reason"]))
}
