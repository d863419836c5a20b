//! What a proof that version 1 or 2 of the baseline recorded has assumed, in today's words.

/// Sentences that were reworded, as `(today's, then)`. `{}` stands for the same text in both.
const REWORDED: [(&str, &str); 1] = [(
    "matching calls to `{}` do the same on both sides",
    "matching calls to `{}` return the same value on both sides, and touch only the memory that they are passed",
)];

/// What every such proof took for granted, without saying so.
const UNSPOKEN: [&str; 4] = [
    "nothing else leads to the memory of `{}`",
    "{} do not overlap",
    "`errno` is not compared",
    "the exit status is not compared",
];

/// Whether a proof that listed `earlier` rested on `assumption` too.
pub fn was_assumed(assumption: &str, earlier: &[&String]) -> bool {
    let is_reworded = |(today, then): &(&str, &str)| {
        let then = blank(today, assumption).map(|text| then.replace("{}", text));
        then.is_some_and(|then| earlier.contains(&&then))
    };
    REWORDED.iter().any(is_reworded) || UNSPOKEN.iter().any(|it| blank(it, assumption).is_some())
}

/// What `text` has in the place of the pattern's `{}`, if it fits.
fn blank<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    match pattern.split_once("{}") {
        Some((start, end)) => text.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == text).then_some(""),
    }
}
