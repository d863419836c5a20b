//! How a crate's code borrows its `static mut`s.
//!
//! MIR on which no pass has run names one in only one way: a local gets its address as a constant,
//! and places start with that local.

use rustc_hash::{FxHashMap, FxHashSet};

/// The last names of the statics that the unoptimised `mir` of a whole crate only reads, or borrows
/// as shared. Any use that is not plainly one of those counts against all statics of that name.
pub fn only_shared_statics(mir: &str) -> FxHashSet<String> {
    let mut names = FxHashMap::default();
    // The allocation that each local of the current body points to.
    let (mut locals, mut body) = (FxHashMap::default(), Vec::new());
    let mut doubtful = FxHashSet::default();
    for line in mir.lines() {
        if let Some((allocation, rest)) = line
            .split_once(" (static: ")
            .filter(|_| line.starts_with("alloc"))
        {
            let path = rest
                .rsplit_once(", size: ")
                .map_or(rest.trim_end_matches(')'), |it| it.0);
            names.insert(allocation, path.rsplit("::").next().unwrap_or(path));
        } else if line.starts_with('}') {
            for statement in body.drain(..) {
                doubtful.extend(other_uses(statement).filter_map(|local| locals.get(local)));
            }
            locals.clear();
        } else {
            let statement = line.trim_start();
            let address = (statement.split_once(" = const {"))
                .filter(|it| is_local(it.0))
                .and_then(|(local, rest)| Some((local, rest.split_once(": *mut ")?.0)));
            match address {
                Some((local, allocation)) => {
                    doubtful.extend(
                        locals
                            .insert(local, allocation)
                            .filter(|old| *old != allocation),
                    );
                    // The result is handed on without being named.
                    doubtful.extend((local == "_0").then_some(allocation));
                }
                None => {
                    let operands = statement.split("const {").skip(1);
                    doubtful.extend(operands.filter_map(|it| Some(it.split_once(':')?.0)));
                    body.push(statement);
                }
            }
        }
    }
    let doubtful = FxHashSet::from_iter(doubtful.iter().filter_map(|it: &&str| names.get(it)));
    let shared = names.values().filter(|it| !doubtful.contains(it));
    shared.map(|it| (*it).to_owned()).collect()
}

fn is_local(word: &str) -> bool {
    (word.strip_prefix('_')).is_some_and(|it| it.parse::<u32>().is_ok())
}

/// The locals in `statement` that it does more with than read or share what they point to.
fn other_uses(statement: &str) -> impl Iterator<Item = &str> {
    let is_neutral = ["let ", "StorageLive(", "StorageDead("]
        .iter()
        .any(|it| statement.starts_with(it));
    let value = statement.find(" = ").map(|at| at + " = ".len());
    let reads_from = value.filter(|&at| {
        let is_borrow = ["&mut ", "&raw "]
            .iter()
            .any(|it| statement[at..].starts_with(it));
        !is_borrow || statement[at..].starts_with("&raw const (fake) ")
    });
    let starts = statement.match_indices('_').filter(move |_| !is_neutral);
    starts.filter_map(move |(at, _)| {
        let digits = statement[at + 1..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        let is_read = reads_from.is_some_and(|from| from <= at) && statement[..at].ends_with("(*");
        (digits > 0 && !is_read).then(|| &statement[at..=at + digits])
    })
}
