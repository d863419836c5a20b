//! Finding definitions and attributes in C and Rust text, without parsing either.

use std::ops::Range;

/// `text` with its comments and its string and character literals blanked, byte for byte.
pub fn code_only(text: &str) -> String {
    let (bytes, mut code, mut at) = (text.as_bytes(), text.as_bytes().to_vec(), 0);
    let until = |from: usize, end: &str| {
        let found = text.get(from..).and_then(|rest| rest.find(end));
        found.map_or(text.len(), |found| from + found + end.len())
    };
    while at < bytes.len() {
        let end = match bytes[at..] {
            [b'/', b'/', ..] => until(at, "\n"),
            [b'/', b'*', ..] => until(at + 2, "*/"),
            [b'\'', b'\\', ..] => until(at + 3, "'"),
            [b'\'', _, b'\'', ..] => at + 3,
            [b'"', ..] => end_of_string(bytes, at + 1),
            [0x80..=0xff, ..] => at + 1,
            _ => at,
        };
        for byte in code[at..end].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
        at = end.max(at + 1);
    }
    String::from_utf8_lossy(&code).into_owned()
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && bytes[at] != b'"' {
        at += 1 + usize::from(bytes[at] == b'\\');
    }
    bytes.len().min(at + 1)
}

/// Where the line with this number, counted from 1, starts.
pub fn line_start(text: &str, line: usize) -> usize {
    let lines = text.split_inclusive('\n').take(line.saturating_sub(1));
    lines.map(str::len).sum()
}

/// The number of the line that holds this byte.
pub fn line_of(text: &str, at: usize) -> usize {
    1 + text[..at].matches('\n').count()
}

/// The first `open` from `from` on, up to and with its `close`.
pub fn group(code: &str, from: usize, [open, close]: [u8; 2]) -> Option<Range<usize>> {
    let start = from + code.get(from..)?.find(char::from(open))?;
    let mut depth = 0;
    let length = code.bytes().skip(start).position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    Some(start..start + length + 1)
}

/// Each place of `wanted` in `range` that no bracket there encloses.
pub fn outermost(code: &str, range: Range<usize>, wanted: u8) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    range.filter(move |&at| {
        let byte = code.as_bytes()[at];
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth == 0 && byte == wanted
    })
}

/// What each function, constant, table and macro is defined as.
pub fn definitions(code: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < code.len() {
        let rest = &code[at..];
        let after_parameters = rest.strip_prefix(')').map(str::trim_start);
        let range = if rest.starts_with("#[") {
            at = group(code, at, *b"[]").map_or(code.len(), |attribute| attribute.end);
            continue;
        } else if rest.starts_with("#define") {
            let mut ends = rest.match_indices('\n').map(|(end, _)| end);
            let end = ends.find(|&end| !rest[..end].ends_with('\\'));
            end.map(|end| at..at + end)
        } else if rest.starts_with("fn ") || after_parameters.is_some_and(|it| it.starts_with('{'))
        {
            group(code, at, *b"{}")
        } else if rest.starts_with(" =") {
            let end = outermost(code, at..code.len(), b';').next();
            end.map(|end| at + " =".len()..end)
        } else {
            None
        };
        at = range.as_ref().map_or(at + 1, |range| range.end);
        found.extend(range);
    }
    found
}

/// As long as `text` and with as many lines, but empty.
pub fn blank(text: &str) -> String {
    let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
    text.bytes().map(blank).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn functions_tables_and_macros_are_definitions() {
        let code = "#define A 1 + \\\n 2\nint t[2] = {3, 4};\nint f(void);\nint g(void) { x = 5; }\n\
            #[a(b = 6)] impl S { const C: u8 = [7; 8][0]; fn h() -> u8 { 9 } }";
        let found = super::definitions(code).into_iter();
        let found = Vec::from_iter(found.map(|range| code[range].trim()));
        let wanted = [
            "#define A 1 + \\\n 2",
            "{3, 4}",
            "{ x = 5; }",
            "[7; 8][0]",
            "{ 9 }",
        ];
        assert_eq!(found, wanted);
    }
}
