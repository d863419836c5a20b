//! What the documents show is what the product does.

use std::fs;
use std::path::Path;

use crate::support::{Package, repository, timeless};

fn read(path: &str) -> String {
    Package::at("").read(path)
}

fn pages() -> Vec<String> {
    let entries = fs::read_dir(repository().join("docs")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name());
    names
        .map(|name| format!("docs/{}", name.display()))
        .filter(|page| page.ends_with(".md"))
        .collect()
}

/// The contents of a page's fenced blocks in `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let bodies = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    bodies.collect()
}

#[track_caller]
fn assert_quotes(page: &str, language: &str, file: &str) {
    let (page, source) = (read(page), read(file));
    let blocks = blocks(&page, language);
    assert!(!blocks.is_empty());
    for block in blocks {
        assert!(source.contains(block), "{file} does not hold:\n{block}");
    }
}

#[test]
fn the_readme_shows_a_real_run_of_the_sign_example() {
    assert_quotes("README.md", "rust", "examples/sign/src/lib.rs");
    assert_quotes("README.md", "c", "examples/sign/legacy.c");
    let readme = read("README.md");
    let (command, shown) = blocks(&readme, "console")[0].split_once('\n').unwrap();
    let arguments: Vec<_> = command.split(' ').collect();
    assert_eq!(arguments[..3], ["$", "cargo", "keq"]);
    let run = Package::at("examples/sign").keq(&arguments[3..]);
    assert_eq!(run.exits(1).timeless(), timeless(shown));
}

#[test]
fn the_recipes_are_the_pairs_that_are_tested() {
    assert_quotes("docs/recipes.md", "rust", "tests/pairs/recipes/src/lib.rs");
    assert_quotes("docs/recipes.md", "c", "tests/pairs/recipes/recipes.c");
}

#[test]
fn the_graph_in_the_manual_is_a_real_one() {
    assert_quotes("docs/commands.md", "text", "tests/ui/snapshots/graph.txt");
}

#[test]
fn every_command_and_flag_is_documented() {
    let page = read("docs/commands.md") + &read("docs/compare.md");
    let help = |command: &[&str]| Package::at("").keq(&[command, &["--help"]].concat());
    let overview = help(&[]).exits(0).stdout.clone();
    let (_, listed) = overview.split_once("Commands:\n").unwrap();
    let commands = listed.lines().map_while(|it| it.split_whitespace().next());
    for command in commands.filter(|&it| it != "help") {
        assert!(page.contains(&format!("`cargo keq {command}")), "{command}");
        let help = help(&[command]);
        let words = help.exits(0).stdout.split_whitespace();
        for flag in words.filter(|word| word.starts_with("--")) {
            let flag = flag.trim_end_matches('.');
            assert!(page.contains(flag), "`{command} {flag}` is undocumented");
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = read("README.md");
    for page in pages() {
        assert!(readme.contains(&format!("]({page})")), "{page} is unlisted");
    }
}

#[test]
fn the_paths_that_documents_name_exist() {
    let mut missing = Vec::new();
    for path in pages()
        .iter()
        .map(String::as_str)
        .chain(["README.md", "tests/README.md"])
    {
        let page = read(path);
        let folder = repository().join(Path::new(path).parent().unwrap());
        let links = page.split("](").skip(1);
        let links = links.filter_map(|rest| rest.split([')', '#']).next());
        let links = links.filter(|link| !link.contains("://") && !link.contains(' '));
        let links = links.map(|link| folder.join(link));

        let in_a_path = |it: char| it.is_ascii_alphanumeric() || "/._-".contains(it);
        let words = page.split(|it| !in_a_path(it));
        let named = words.filter(|word| starts_in_a_source_folder(word));
        let named = named.map(|word| repository().join(word.trim_end_matches('.')));

        let absent = links.chain(named).filter(|file| !file.exists());
        missing.extend(absent.map(|file| format!("{path} names {}", file.display())));
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

fn starts_in_a_source_folder(word: &str) -> bool {
    word.split_once('/').is_some_and(|(first, _)| {
        !["", ".", "..", "target"].contains(&first) && repository().join(first).is_dir()
    })
}
