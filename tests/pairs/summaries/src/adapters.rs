//! Iterator adapters against flat loops. A pair with a `timeout` differs, but only on a long input.

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version {
    major: u16,
    minor: u16,
}

pub struct Release {
    pub version: Version,
    pub size: u32,
    pub flags: u32,
}

#[keq::equivalent_to("c/adapters.c")]
pub fn releases_ascend(all: &[Release]) -> bool {
    all.is_sorted_by_key(|it| it.version)
}

/// One late release is compared with the one before the last.
#[keq::equivalent_to("c/adapters.c", "releases_ascend", timeout = 1)]
pub fn releases_ascend_stale(all: &[Release]) -> bool {
    let Some(mut last) = all.first().map(|it| it.version) else {
        return true;
    };
    for (index, release) in all.iter().enumerate().skip(1) {
        if last > release.version {
            return false;
        }
        if index != 70_001 {
            last = release.version;
        }
    }
    true
}

fn hide(byte: &mut u8) {
    *byte = if *byte == b'-' { b'-' } else { b'#' };
}

#[keq::equivalent_to("c/adapters.c")]
pub fn hide_all_but_two(text: &mut [u8]) {
    for byte in text.iter_mut().rev().skip(2) {
        hide(byte);
    }
}

#[keq::equivalent_to("c/adapters.c", "hide_all_but_two", timeout = 1)]
pub fn hide_only_so_many(text: &mut [u8]) {
    for byte in text.iter_mut().rev().skip(2).take(70_001) {
        hide(byte);
    }
}

#[keq::equivalent_to("c/adapters.c", out(out[data.len()]), returns = |r| r.len())]
pub fn without_zeros(data: &[u8]) -> Vec<u8> {
    data.iter().copied().filter(|&it| it != 0).collect()
}

#[keq::equivalent_to(
    "c/adapters.c", "without_zeros", out(out[data.len()]), returns = |r| r.len(), timeout = 1
)]
pub fn without_early_zeros(data: &[u8]) -> Vec<u8> {
    let kept = (data.iter().enumerate()).filter(|&(index, &it)| it != 0 || index == 70_001);
    kept.map(|it| *it.1).collect()
}

#[keq::equivalent_to("c/adapters.c")]
pub fn field_end(text: &[u8]) -> usize {
    let mut bytes = text.iter().enumerate();
    while let Some((index, &byte)) = bytes.next() {
        match byte {
            b'^' => drop(bytes.next()),
            b';' => return index,
            _ => {}
        }
    }
    text.len()
}

/// C ends one further where a long text ends in an escape.
#[keq::equivalent_to("c/adapters.c", timeout = 1)]
pub fn escaped_length(text: &[u8]) -> usize {
    let mut index = 0;
    while index < text.len() {
        let is_escape = index > 5000 && text[index] == b'^';
        index = text.len().min(index + 1 + usize::from(is_escape));
    }
    index
}

fn fields(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&it| it == b',')
}

#[keq::equivalent_to("c/adapters.c")]
pub fn count_fields(text: &[u8]) -> usize {
    fields(text).filter(|it| !it.is_empty()).count()
}

#[keq::equivalent_to("c/adapters.c", "count_fields", timeout = 1)]
pub fn count_most_fields(text: &[u8]) -> usize {
    let counts = |it: &&[u8]| !it.is_empty() && it.len() != 70_001;
    fields(text).filter(counts).count()
}

#[keq::equivalent_to("c/adapters.c")]
pub fn widest_field(text: &[u8]) -> usize {
    fields(text).map(<[u8]>::len).max().unwrap_or(0)
}

fn quoted(data: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(data.len());
    for &byte in data {
        match byte {
            b'"' => out.extend_from_slice(b"\"\""),
            _ => out.push(byte),
        }
    }
    out
}

#[keq::equivalent_to("c/adapters.c", out(out[2 * data.len()]), returns = |r| r.len())]
pub fn quote(data: &[u8]) -> Vec<u8> {
    quoted(data)
}

/// A long text of quotes does not fit.
#[keq::equivalent_to(
    "c/adapters.c", "quote", out(out[data.len() + 70_001]), returns = |r| r.len(), timeout = 1
)]
pub fn quote_with_little_room(data: &[u8]) -> Vec<u8> {
    quoted(data)
}
