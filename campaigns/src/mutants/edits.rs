//! The small edits that can be made to a piece of C or Rust.
//!
//! None changes the number of lines. Some do not compile; the compiler weeds those out.

use std::ops::Range;

use super::source::{blank, outermost};

/// Puts `text` in the place of the bytes in `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// In each row, any may become the next. An operator counts only between spaces.
const OPERATORS: &[&[&str]] = &[
    &["+", "-"],
    &["*", "+"],
    &["/", "%"],
    &["&", "|", "^"],
    &["<<", ">>"],
    &["&&", "||"],
    &["==", "!="],
    &["<", "<="],
    &[">", ">="],
    &["<", "!=", ">"],
    &["+=", "-="],
    &["&=", "|=", "^="],
    &["<<=", ">>="],
];

/// The same for whole words.
const WORDS: &[&[&str]] = &[
    &["wrapping_add", "wrapping_sub", "wrapping_mul"],
    &["wrapping_add", "saturating_add"],
    &["wrapping_sub", "saturating_sub"],
    &["checked_add", "checked_sub", "checked_mul"],
    &["rotate_left", "rotate_right"],
    &["leading_zeros", "trailing_zeros", "count_ones"],
    &["from_le_bytes", "from_be_bytes"],
    &["to_le_bytes", "to_be_bytes"],
    &["min", "max"],
    &["any", "all"],
    &["first", "last"],
    &["position", "rposition"],
    &["take", "skip"],
    &["front", "back"],
    &["push_front", "push_back"],
    &["pop_front", "pop_back"],
    &["remove", "swap_remove"],
    &["first_mut", "last_mut"],
    &["starts_with", "ends_with"],
    &["strip_prefix", "strip_suffix"],
    &["len", "capacity"],
    &["is_some", "is_none"],
    &["is_some_and", "is_none_or"],
    &["chunks", "chunks_exact", "rchunks"],
    &["Less", "Greater", "Equal"],
    &["true", "false"],
    &["break", "continue"],
    // Signedness.
    &["uint8_t", "int8_t"],
    &["uint16_t", "int16_t"],
    &["uint32_t", "int32_t"],
    &["uint64_t", "int64_t"],
    &["unsigned", "signed"],
    // Width.
    &["uint64_t", "uint32_t", "uint16_t", "uint8_t"],
    &["int64_t", "int32_t", "int16_t", "int8_t"],
    &["size_t", "unsigned char"],
    &["long", "int", "short"],
    &["double", "float"],
];

/// What a Rust cast can be made to go through first.
const DETOURS: [&str; 4] = ["u8", "i8", "u16", "i32"];

/// Words with which a statement begins that the rest cannot do without.
const NEEDED: [&str; 7] = ["let", "return", "const", "static", "use", "struct", "type"];

/// Every edit of the `body` in `code`, whose comments and literals are blank.
pub fn of(code: &str, body: Range<usize>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    for (range, word) in runs(code, &body, is_word) {
        let texts = match word {
            "as" => DETOURS.map(|ty| format!("as {ty} as")).to_vec(),
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => near_numbers(word),
            _ => successors(WORDS, word),
        };
        edits.extend(replacements(&range, texts));
    }
    for (range, operator) in runs(code, &body, |byte| !byte.is_ascii_whitespace()) {
        edits.extend(replacements(&range, successors(OPERATORS, operator)));
    }
    for (range, dots) in runs(code, &body, |byte| b".=".contains(&byte)) {
        edits.extend(replacements(&range, successors(&[&["..", "..="]], dots)));
    }
    edits.extend(dropped_statements(code, &body));
    edits
}

/// Every edit of an attribute's `arguments`, with their parentheses. An option may be dropped too.
pub fn of_options(code: &str, arguments: Range<usize>) -> Vec<Edit> {
    let inside = arguments.start + 1..arguments.end - 1;
    let commas = outermost(code, inside.clone(), b',');
    let ends = Vec::from_iter(commas.chain([inside.end]));
    let dropped = ends.windows(2).map(|ends| Edit {
        range: ends[0]..ends[1],
        text: blank(&code[ends[0]..ends[1]]),
    });
    // The option `len` is no method.
    let is_option =
        |it: &Edit| &code[it.range.clone()] == "len" && !code[..it.range.start].ends_with('.');
    dropped
        .chain(of(code, inside).into_iter().filter(|it| !is_option(it)))
        .collect()
}

fn replacements(range: &Range<usize>, texts: Vec<String>) -> impl Iterator<Item = Edit> {
    texts.into_iter().map(|text| Edit {
        range: range.clone(),
        text,
    })
}

/// The longest stretches of `body` whose bytes all belong.
fn runs<'c>(
    code: &'c str,
    body: &Range<usize>,
    belongs: impl Fn(u8) -> bool,
) -> Vec<(Range<usize>, &'c str)> {
    let (mut runs, mut at) = (Vec::new(), body.start);
    for run in code.as_bytes()[body.clone()].chunk_by(|&a, &b| belongs(a) == belongs(b)) {
        let range = at..at + run.len();
        at = range.end;
        if belongs(run[0]) {
            runs.push((range.clone(), &code[range]));
        }
    }
    runs
}

fn successors(rows: &[&[&str]], token: &str) -> Vec<String> {
    let next = |row: &&[&str]| {
        let at = row.iter().position(|one| *one == token)?;
        Some(row[(at + 1) % row.len()].to_owned())
    };
    rows.iter().filter_map(next).collect()
}

/// One more, one less, and without its top bit; each with the literal's suffix.
fn near_numbers(literal: &str) -> Vec<String> {
    let (radix, rest) = literal
        .strip_prefix("0x")
        .map_or((10, literal), |it| (16, it));
    let end = rest.find(|one: char| !one.is_digit(radix) && one != '_');
    let (digits, suffix) = rest.split_at(end.unwrap_or(rest.len()));
    let Ok(value) = u128::from_str_radix(&digits.replace('_', ""), radix) else {
        return Vec::new();
    };
    let without_top = (value > 3).then(|| value ^ 1 << value.ilog2());
    let near = [value.checked_add(1), value.checked_sub(1), without_top];
    let spell = |value| match radix {
        16 => format!("{value:#x}{suffix}"),
        _ => format!("{value}{suffix}"),
    };
    near.into_iter().flatten().map(spell).collect()
}

fn dropped_statements(code: &str, body: &Range<usize>) -> Vec<Edit> {
    let (mut edits, mut start, mut depth) = (Vec::new(), body.start, 0);
    for (at, byte) in body.clone().zip(code[body.clone()].bytes()) {
        depth += i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte));
        if depth > 0 || !b";{}".contains(&byte) {
            continue;
        }
        let statement = &code[start..at];
        let mut words = statement.split_whitespace();
        let is_needed = words.next().is_none_or(|first| NEEDED.contains(&first));
        // In `int x = 1`, a name follows the first word.
        let declares = words.next().is_some_and(|second| {
            (second.trim_start_matches('*')).starts_with(|first: char| first.is_alphabetic())
        });
        if byte == b';' && !is_needed && !declares {
            edits.push(Edit {
                range: start..at,
                text: blank(statement),
            });
        }
        start = at + 1;
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::super::source::code_only;

    fn mutants(text: &str) -> Vec<String> {
        let edits = super::of(&code_only(text), 0..text.len()).into_iter();
        let apply = |edit: super::Edit| {
            let mut text = text.to_owned();
            text.replace_range(edit.range, edit.text.trim());
            text
        };
        edits.map(apply).collect()
    }

    #[test]
    fn each_option_is_dropped_whole() {
        let text = "(a, len(p = n, q = m), b)";
        let edits = super::of_options(text, 0..text.len());
        let dropped = Vec::from_iter(edits.into_iter().map(|edit| &text[edit.range]));
        assert_eq!(dropped, [", len(p = n, q = m)", ", b"]);
    }

    #[test]
    fn each_kind_of_edit_is_made_and_none_in_a_comment_or_a_string() {
        let wanted = [
            "{ int8_t x = 0x10u; f(\"1 + 1\"); /* 2 */ }",
            "{ uint64_t x = 0x10u; f(\"1 + 1\"); /* 2 */ }",
            "{ uint8_t x = 0x11u; f(\"1 + 1\"); /* 2 */ }",
            "{ uint8_t x = 0xfu; f(\"1 + 1\"); /* 2 */ }",
            "{ uint8_t x = 0x0u; f(\"1 + 1\"); /* 2 */ }",
            "{ uint8_t x = 0x10u;; /* 2 */ }",
        ];
        let body = "{ uint8_t x = 0x10u; f(\"1 + 1\"); /* 2 */ }";
        assert_eq!(mutants(body), wanted);
        assert_eq!(mutants("a < b..c"), ["a <= b..c", "a != b..c", "a < b..=c"]);
    }
}
