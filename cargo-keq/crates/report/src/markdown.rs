//! GitHub's Markdown, for a job summary or a comment on a pull request.
//!
//! Users' text is always set as code, where it can neither be markup nor mention anyone.

use std::cmp::Reverse;

use crate::case::Case;
use crate::document::{Listing, Location, Report, Root};
use crate::human::diagnostic;
use crate::standing::Standing;
use crate::text::{counted, entity, markup, one_line};
use crate::{Abandoned, TOOL};

/// GitHub drops a job summary of more than 1 MiB. Five sections of this size fit.
const LONGEST_SECTION: usize = 200_000;

/// The conclusion, a table of what is not proven, each explanation, and the proofs folded away.
pub fn render(report: &Report) -> String {
    let (mut open, proven): (Vec<_>, Vec<_>) =
        (report.cases().into_iter()).partition(|case| case.standing != Standing::Proven);
    open.sort_by_key(|case| Reverse(case.standing));

    let (symbol, conclusion) = (symbol(report.standing()), report.conclusion());
    let mut blocks = vec![
        format!("## {symbol} {TOOL}: {conclusion}"),
        tally(&report.tally()),
    ];
    if !open.is_empty() {
        let rows = open.iter().map(|case| {
            let verdict = format!("{} {}", self::symbol(case.standing), case.verdict);
            let first = case.suspects.iter().chain(&case.labels).next();
            let place = place(first.map(|label| &label.location), &report.root);
            [
                verdict,
                code(case.code.unwrap_or("")),
                code(&case.name),
                place,
            ]
        });
        blocks.push(table(["verdict", "reason", "name", "where"], rows));
        let explanations = open.iter().enumerate();
        let explanations = explanations.map(|(index, it)| explanation(it, index == 0, report));
        blocks.push(bounded(explanations, "\n\n"));
    }
    if !report.types.is_empty() && report.partial().is_none() {
        let rows = report.types.iter().map(|own| {
            let provisos = own.provisos.iter().filter(|_| own.closed);
            let remarks = [own.sentence()].into_iter().chain(provisos.cloned());
            let remarks = Vec::from_iter(remarks.map(|it| code(&it))).join("<br>");
            [own.verdict().to_owned(), code(&own.title()), remarks]
        });
        let summary = counted(report.types.len(), "type");
        blocks.push(folded(
            &summary,
            &table(["", "type", "remarks"], rows),
            false,
        ));
    }
    let (short, whole): (Vec<_>, Vec<_>) = proven.iter().partition(|case| case.is_bounded());
    for (proven, words) in [(short, "bounded"), (whole, "proven")] {
        if proven.is_empty() {
            continue;
        }
        let rows = proven.iter().map(|case| {
            let remarks = case.remarks.iter();
            let remarks = remarks.map(|(heading, text)| format!("{heading}: {}", code(text)));
            let remarks = remarks.collect::<Vec<_>>().join("<br>");
            [code(&case.name), place(case.home, &report.root), remarks]
        });
        let summary = format!(
            "{} {} {words}",
            self::symbol(Standing::Proven),
            proven.len()
        );
        let table = table(["name", "where", "remarks"], rows);
        blocks.push(folded(&summary, &table, false));
    }
    blocks.join("\n\n")
}

/// A table of the pairs.
pub fn list(listing: &Listing) -> String {
    let rows = listing.pairs.iter().map(|claim| {
        [
            code(&claim.name),
            code(&claim.reference.to_string()),
            code(claim.package.as_deref().unwrap_or("")),
            place(claim.location.as_ref(), &listing.root),
        ]
    });
    table(["name", "reference", "package", "where"], rows)
}

/// Why there are no results.
pub fn abandoned(run: &Abandoned) -> String {
    let (symbol, text) = (symbol(Standing::Broken), markup(&run.text()));
    format!("## {symbol} {}\n\n<pre>{text}</pre>", Abandoned::HEADLINE)
}

fn symbol(standing: Standing) -> &'static str {
    match standing {
        Standing::Proven => "✅",
        Standing::Tolerated => "☑️",
        Standing::Undecided => "❓",
        Standing::Failed | Standing::Broken => "❌",
    }
}

/// The only user's text in a tally is between its first and its last backtick.
fn tally(line: &str) -> String {
    let parts = line.split_once('`').and_then(|(before, rest)| {
        let (filter, after) = rest.rsplit_once('`')?;
        Some(format!("{before}{}{after}", code(filter)))
    });
    parts.unwrap_or_else(|| line.to_owned())
}

fn explanation(case: &Case, is_open: bool, report: &Report) -> String {
    let name = markup(&one_line(&case.name));
    let summary = format!("{} <code>{name}</code>", symbol(case.standing));
    let text = markup(&diagnostic::plain(case, &report.root));
    folded(&summary, &format!("<pre>\n{text}\n</pre>"), is_open)
}

/// The empty lines make `body` a block of its own.
fn folded(summary: &str, body: &str, is_open: bool) -> String {
    let open = if is_open { " open" } else { "" };
    format!("<details{open}><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

fn place(location: Option<&Location>, root: &Root) -> String {
    let place = location.map(|at| format!("{}:{}", root.shown(&at.file), at.line));
    code(&place.unwrap_or_default())
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = rows.map(|cells| format!("| {} |", cells.join(" | ")));
    let (head, rule) = (head.join(" | "), ["---"; N].join(" | "));
    format!("| {head} |\n| {rule} |\n{}", bounded(rows, "\n"))
}

/// As many `items` as a section has room for, and how many more there are.
fn bounded(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut text = String::new();
    while let Some(item) = items.next() {
        if text.len() + item.len() > LONGEST_SECTION {
            let more = counted(1 + items.count(), "more result");
            return format!("{text}\n\nThere is no room here for {more}.");
        }
        if !text.is_empty() {
            text += separator;
        }
        text += &item;
    }
    text
}

/// `text` as code on one line, which may be in a table.
fn code(text: &str) -> String {
    let text = one_line(text);
    if text.is_empty() {
        text
    } else if text.contains(['`', '|', '<', '>', '#', '\\']) || text.trim() != text {
        // Between HTML tags, unlike between backticks, Markdown is still read.
        let escaped = text.chars().map(|character| match character {
            '<' | '>' | '&' => markup(&character.to_string()),
            '`' | '|' | '\\' | '*' | '_' | '[' | ']' | '~' | '$' | '@' => entity(character),
            other => other.to_string(),
        });
        format!("<code>{}</code>", escaped.collect::<String>())
    } else {
        format!("`{text}`")
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::{LONGEST_SECTION, bounded};

    #[test]
    fn a_section_says_what_it_has_no_room_for() {
        let text = bounded(repeat_n("x".repeat(LONGEST_SECTION / 3 + 1), 5), "\n");
        assert!(text.len() < LONGEST_SECTION);
        assert!(text.ends_with("x\n\nThere is no room here for 3 more results."));
    }
}
