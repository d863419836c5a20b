//! Damaging a text, in ways that need no knowledge of its language.

use std::ops::Range;

use fastrand::Rng;

const ODD_CHARACTERS: [&str; 16] = [
    "é", "│", "╾", "🦀", "٣", "\u{feff}", "\u{2028}", "\u{a0}", "\0", "\r", "\n", "\t", "\"", "'",
    "\\", "|",
];

/// How often a piece is repeated. Most are small, since the large take long.
const REPEATS: [usize; 12] = [2, 2, 2, 3, 3, 5, 20, 60, 130, 300, 1000, 30_000];
/// No repetition adds more.
const MOST_REPEATED_BYTES: usize = 200_000;

/// `text` after a few edits, which take their material from it and from `other`.
pub fn damaged(text: &str, other: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..[1, 1, 1, 2, 3, 6][random.usize(..6)] {
        let donor = if random.bool() { other } else { &text };
        let (range, replacement) = edit(&text, donor, random);
        text.replace_range(range, &replacement);
    }
    text
}

/// A part of `text`, and what to put in its place.
fn edit(text: &str, donor: &str, random: &mut Rng) -> (Range<usize>, String) {
    let (line, token) = (line(text, random), token(text, random));
    let (at, own) = (token.start, &text[token.clone()]);
    let theirs = &donor[self::token(donor, random)];
    let their_line = &donor[self::line(donor, random)];
    match random.u8(..32) {
        0 => (at..text.len(), String::new()),
        1 => (at..at, pick(&ODD_CHARACTERS, random).to_owned()),
        2 => {
            let mut bytes = own.as_bytes().to_vec();
            bytes.insert(random.usize(..=bytes.len()), random.u8(..));
            (token, String::from_utf8_lossy(&bytes).into_owned())
        }
        3 | 4 => (token, String::new()),
        5 | 6 => (token, theirs.to_owned()),
        7 => (at..at, format!("{theirs} ")),
        8 | 9 => (line, String::new()),
        10..=12 => (line.start..line.start, their_line.to_owned()),
        13 => (line, their_line.to_owned()),
        14 | 15 => (piece(text, random), donor[piece(donor, random)].to_owned()),
        16 => {
            let piece = piece(text, random);
            let repeated = text[piece.clone()].repeat(repeats(piece.len(), random));
            (piece, repeated)
        }
        17 | 18 => nested(text, random),
        19..=22 => {
            let is_digit = |c: char| c.is_ascii_digit();
            let start = text[at..].find(is_digit).map_or(at, |after| at + after);
            let length = text[start..].find(|c| !is_digit(c)).unwrap_or(0);
            (start..start + length, number(random))
        }
        // A token for one of its kind is the edit that most often gets past the parser.
        _ => {
            let tokens = (0..50).map(|_| &donor[self::token(donor, random)]);
            let mut alike = tokens.filter(|&it| it != own && kind(it) == kind(own));
            (token, alike.next().unwrap_or(theirs).to_owned())
        }
    }
}

pub fn pick<T: Copy>(items: &[T], random: &mut Rng) -> T {
    items[random.usize(..items.len())]
}

fn repeats(bytes: usize, random: &mut Rng) -> usize {
    pick(&REPEATS, random).min(MOST_REPEATED_BYTES / bytes.max(1))
}

fn number(random: &mut Rng) -> String {
    let bits = pick(&[3, 7, 8, 16, 24, 31, 32, 40, 61, 63, 64, 127, 128], random);
    let all_ones = u128::MAX >> (128 - bits);
    match random.u8(..16) {
        0 => "9".repeat(repeats(1, random) * 3),
        1..=4 => all_ones.to_string(),
        5..=7 => all_ones.wrapping_add(1).to_string(),
        _ => random.u8(..10).to_string(),
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// What tokens of one kind share: `_12` is like `_3`, and `u8` like `i64`.
fn kind(token: &str) -> [bool; 5] {
    [
        token.starts_with(is_in_word),
        token.starts_with('_'),
        token.starts_with(char::is_uppercase),
        token.starts_with(char::is_numeric),
        token.ends_with(char::is_numeric),
    ]
}

/// With its line break.
fn line(text: &str, random: &mut Rng) -> Range<usize> {
    let (bytes, at) = (text.as_bytes(), random.usize(..=text.len()));
    let is_break = |&byte: &u8| byte == b'\n';
    let (before, after) = (bytes[..at].iter(), bytes[at..].iter());
    let start = before.rev().position(is_break).map_or(0, |back| at - back);
    start
        ..after
            .clone()
            .position(is_break)
            .map_or(bytes.len(), |on| at + on + 1)
}

/// A word or a mark, and seldom one in a comment.
fn token(text: &str, random: &mut Rng) -> Range<usize> {
    let line = line(text, random);
    let comment = text[line.clone()].find("//").filter(|_| random.u8(..8) > 0);
    let code = text[line.start..line.start + comment.unwrap_or(line.len())].trim_end();
    let mut at = line.start + random.usize(code.len() - code.trim_start().len()..=code.len());
    while !text.is_char_boundary(at) {
        at -= 1;
    }
    let mut token = token_at(text, at);
    if text[token.clone()].starts_with(is_in_word) {
        token.start = text[..token.start].trim_end_matches(is_in_word).len();
    }
    token
}

/// The first token from `at` on, which is empty at the end of the text.
fn token_at(text: &str, at: usize) -> Range<usize> {
    let rest = text[at..].trim_start();
    let word = rest.len() - rest.trim_start_matches(is_in_word).len();
    let start = text.len() - rest.len();
    start..start + word.max(rest.chars().next().map_or(0, char::len_utf8))
}

/// A few tokens in a row, with the space after them.
fn piece(text: &str, random: &mut Rng) -> Range<usize> {
    let first = token(text, random);
    let end = (0..random.usize(..6)).fold(first.end, |end, _| token_at(text, end).end);
    first.start..token_at(text, end).start
}

/// Repeats what leads up to an opening bracket, and its closing one as often: `f(f(f(x)))`.
fn nested(text: &str, random: &mut Rng) -> (Range<usize>, String) {
    let start = token(text, random).start;
    let pair = (|| {
        let open = start + text[start..].find(['(', '[', '{', '<'])?;
        let mut depth = 0;
        let close = text[open..].bytes().position(|byte| {
            depth += i32::from(b"([{<".contains(&byte)) - i32::from(b")]}>".contains(&byte));
            depth == 0
        })?;
        Some((open, open + close))
    })();
    let Some((open, close)) = pair else {
        return (start..start, "(".repeat(repeats(1, random)));
    };
    let start = if random.bool() { start } else { open };
    let (before, after) = (&text[start..=open], &text[close..=close]);
    let count = repeats(before.len() + 1, random);
    let inner = &text[open + 1..close];
    let nested = [&before.repeat(count), inner, &after.repeat(count)].concat();
    (start..close + 1, nested)
}
