//! How a proof ties the candidate's types to the reference's.

use std::collections::{BTreeMap, BTreeSet};

use keq_claim::bind::RepresentedLink;
use keq_ir::{Counterpart, Representation, Storage};

/// For [`Statement::represents`](super::Statement). Users store these words.
pub(super) fn describe(links: &[RepresentedLink]) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for link in links {
        let Some(own) = &link.types.candidate.declaration.representation else {
            continue;
        };
        let mut counterparts = link.types.reference.declaration.counterparts.iter();
        if let Some(theirs) = counterparts.find(|it| it.id == own.id) {
            let mut name = own.reference.clone();
            // Two types may stand for one.
            while all.contains_key(&name) {
                name.push('\'');
            }
            all.insert(name, options(own, theirs));
        }
    }
    all
}

/// In an order that does not depend on how they are written.
fn options(own: &Representation, theirs: &Counterpart) -> String {
    let derived = (own.derived.iter()).map(|(path, it)| format!("c_fields({path} = {})", it.text));
    let ignored = own.ignored.iter().map(|it| format!("c_ignores({it})"));
    let tag = own.tag.iter().map(|it| format!("tag = {it}"));
    let parts = (own.parts.iter()).map(|(name, it)| format!("{name}: {}", part(it, theirs)));
    let all = BTreeSet::from_iter(derived.chain(ignored).chain(tag).chain(parts));
    Vec::from_iter(all).join("; ")
}

fn part(storage: &Storage, theirs: &Counterpart) -> String {
    let options = storage.options().into_iter().map(|(name, text)| {
        let constant = theirs.constants.iter().find(|it| Some(&*it.0) == text);
        match (constant.filter(|_| name == "tag" || name == "none"), text) {
            (Some((_, value)), _) => format!("{name} = {value}"),
            (None, Some(text)) => format!("{name} = {text}"),
            (None, None) => name.to_owned(),
        }
    });
    Vec::from_iter(options).join(", ")
}

/// A phrase for each type that is tied in another way than it was.
pub(super) fn changes(
    earlier: &BTreeMap<String, String>,
    later: &BTreeMap<String, String>,
) -> Vec<String> {
    let quoted = |options: &str| match options {
        "" => "no options".to_owned(),
        _ => format!("`{options}`"),
    };
    let names = BTreeSet::from_iter(earlier.keys().chain(later.keys()));
    let change = |name: &String| match (earlier.get(name), later.get(name)) {
        (Some(_), None) => Some(format!("no longer has a type that represents `{name}`")),
        (was, is) => {
            let [was, is] = [was, is].map(|it| quoted(it.map_or("", String::as_str)));
            (was != is).then(|| format!("represents `{name}` with {is}, and did with {was}"))
        }
    };
    names.into_iter().filter_map(change).collect()
}
