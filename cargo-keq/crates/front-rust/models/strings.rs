//! Counting, checking and searching text.
//!
//! The structs mirror private ones of the standard library. A model that uses one is taken only if
//! the compiler gives both the same fields at the same places.

use std::ffi::{CStr, CString, FromBytesUntilNulError, FromBytesWithNulError, NulError};
use std::mem::transmute;
use std::num::NonZero;
use std::str::{Chars, Split, from_utf8_unchecked};

use crate::slices::memchr;

pub struct Utf8Error {
    pub valid_up_to: usize,
    pub error_len: Option<u8>,
}

pub struct CharSearcher<'a> {
    pub haystack: &'a str,
    pub finger: usize,
    pub finger_back: usize,
    pub needle: char,
    pub utf8_size: u8,
    pub utf8_encoded: [u8; 4],
}

pub struct TwoWaySearcher {
    pub crit_pos: usize,
    pub crit_pos_back: usize,
    pub period: usize,
    pub byteset: u64,
    pub position: usize,
    pub end: usize,
    pub memory: usize,
    pub memory_back: usize,
}

/// Has the compiler lay out the originals of the mirrors.
#[unsafe(export_name = "__keq_model_originals")]
pub fn originals(_: Split<char>, _: Split<&str>, _: std::str::Utf8Error) {}

#[unsafe(export_name = "__keq_model_count_chars")]
pub fn count_chars(chars: Chars) -> usize {
    let bytes = chars.as_str().as_bytes();
    let (mut at, mut count) = (0, 0);
    while at < bytes.len() {
        count += (bytes[at] & 0xc0 != 0x80) as usize;
        at += 1;
    }
    count
}

/// How many bytes the character at `at` has. An error is as [`Utf8Error::error_len`].
fn width(bytes: &[u8], at: usize) -> Result<usize, Option<u8>> {
    let lead = bytes[at];
    if lead < 0x80 {
        return Ok(1);
    } else if lead < 0xc2 || lead > 0xf4 {
        return Err(Some(1));
    }
    macro_rules! require_byte {
        ($number:literal in $low:expr, $high:expr) => {
            if at + $number >= bytes.len() {
                return Err(None);
            } else if bytes[at + $number] < $low || bytes[at + $number] > $high {
                return Err(Some($number));
            }
        };
    }
    // These leave out overlong forms, surrogates, and what is beyond the last code point.
    let low = 0x80 + 0x20 * (lead == 0xe0) as u8 + 0x10 * (lead == 0xf0) as u8;
    let high = 0xbf - 0x20 * (lead == 0xed) as u8 - 0x30 * (lead == 0xf4) as u8;
    require_byte!(1 in low, high);
    if lead < 0xe0 {
        return Ok(2);
    }
    require_byte!(2 in 0x80, 0xbf);
    if lead < 0xf0 {
        return Ok(3);
    }
    require_byte!(3 in 0x80, 0xbf);
    Ok(4)
}

#[unsafe(export_name = "__keq_model_advance_by")]
pub fn advance_by(chars: &mut Chars, count: usize) -> Result<(), NonZero<usize>> {
    let bytes = chars.as_str().as_bytes();
    let (mut at, mut left) = (0, count);
    while left > 0 && at < bytes.len() {
        let Ok(width) = width(bytes, at) else {
            crate::__keq_model_not_utf8()
        };
        at += width;
        left -= 1;
    }
    // The real routine may pass over stray bytes here, or not.
    if at < bytes.len() && bytes[at] & 0xc0 == 0x80 {
        crate::__keq_model_not_utf8()
    }
    *chars = unsafe { from_utf8_unchecked(&bytes[at..]) }.chars();
    NonZero::new(left).map_or(Ok(()), Err)
}

#[unsafe(export_name = "__keq_model_from_utf8")]
pub fn from_utf8(bytes: &[u8]) -> Result<&str, std::str::Utf8Error> {
    let mut at = 0;
    while at < bytes.len() {
        match width(bytes, at) {
            Ok(width) => at += width,
            Err(error_len) => {
                let error = Utf8Error {
                    valid_up_to: at,
                    error_len,
                };
                return Err(unsafe { transmute::<Utf8Error, std::str::Utf8Error>(error) });
            }
        }
    }
    Ok(unsafe { from_utf8_unchecked(bytes) })
}

#[unsafe(export_name = "__keq_model_to_str")]
pub fn to_str(string: &CStr) -> Result<&str, std::str::Utf8Error> {
    from_utf8(string.to_bytes())
}

#[unsafe(export_name = "__keq_model_from_bytes_until_nul")]
pub fn from_bytes_until_nul(bytes: &[u8]) -> Result<&CStr, FromBytesUntilNulError> {
    match memchr(0, bytes) {
        Some(at) => Ok(unsafe { transmute::<&[u8], &CStr>(&bytes[..at + 1]) }),
        None => const { CStr::from_bytes_until_nul(&[]) },
    }
}

#[unsafe(export_name = "__keq_model_from_bytes_with_nul")]
pub fn from_bytes_with_nul(bytes: &[u8]) -> Result<&CStr, FromBytesWithNulError> {
    match memchr(0, bytes) {
        Some(at) if at + 1 == bytes.len() => Ok(unsafe { transmute::<&[u8], &CStr>(bytes) }),
        Some(position) => Err(FromBytesWithNulError::InteriorNul { position }),
        None => Err(FromBytesWithNulError::NotNulTerminated),
    }
}

/// `CString::new` of a vector is not tuned itself.
#[unsafe(export_name = "__keq_model_new_c_string")]
pub fn new_c_string(bytes: &[u8]) -> Result<CString, NulError> {
    let mut copy = Vec::with_capacity(bytes.len() + 1);
    copy.extend_from_slice(bytes);
    CString::new(copy)
}

impl CharSearcher<'_> {
    /// Whether a needle of several bytes has all but its last just before `last`.
    fn leads_up_to(&self, last: usize) -> bool {
        let (bytes, encoded) = (self.haystack.as_bytes(), self.utf8_encoded);
        let before = self.utf8_size as usize - 1;
        last >= before
            && bytes[last - before] == encoded[0]
            && (before < 2 || bytes[last - before + 1] == encoded[1])
            && (before < 3 || bytes[last - before + 2] == encoded[2])
    }
}

#[unsafe(export_name = "__keq_model_next_char")]
pub fn next_char(searcher: &mut CharSearcher) -> Option<(usize, usize)> {
    let (bytes, size) = (searcher.haystack.as_bytes(), searcher.utf8_size as usize);
    let (mut at, end) = (searcher.finger, searcher.finger_back);
    if at > end {
        return None;
    }
    let wanted = searcher.utf8_encoded[size - 1];
    while at < end {
        if bytes[at] == wanted && (size == 1 || searcher.leads_up_to(at)) {
            searcher.finger = at + 1;
            return Some((at + 1 - size, at + 1));
        }
        at += 1;
    }
    searcher.finger = end;
    None
}

#[unsafe(export_name = "__keq_model_next_char_back")]
pub fn next_char_back(searcher: &mut CharSearcher) -> Option<(usize, usize)> {
    let (bytes, size) = (searcher.haystack.as_bytes(), searcher.utf8_size as usize);
    let (start, mut at) = (searcher.finger, searcher.finger_back);
    if start > at {
        return None;
    }
    let wanted = searcher.utf8_encoded[size - 1];
    while at > start {
        at -= 1;
        if bytes[at] == wanted && (size == 1 || searcher.leads_up_to(at)) {
            searcher.finger_back = at + 1 - size;
            return Some((at + 1 - size, at + 1));
        }
    }
    searcher.finger_back = start;
    None
}

/// Where `needle` first is, from `at` on. It goes to the haystack's end, as `strstr` does.
fn first_match(haystack: &[u8], needle: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let mut matched = 0;
        while matched < needle.len()
            && at + matched < haystack.len()
            && haystack[at + matched] == needle[matched]
        {
            matched += 1;
        }
        if matched == needle.len() {
            return Some(at);
        } else if at >= haystack.len() {
            return None;
        }
        at += 1;
    }
}

/// Where the last `needle` starts that is over by `end`.
fn last_match(haystack: &[u8], needle: &[u8], end: usize) -> Option<usize> {
    let mut at = end.checked_sub(needle.len())?;
    loop {
        let mut matched = 0;
        while matched < needle.len() && haystack[at + matched] == needle[matched] {
            matched += 1;
        }
        if matched == needle.len() {
            return Some(at);
        } else if at == 0 {
            return None;
        }
        at -= 1;
    }
}

#[unsafe(export_name = "__keq_model_is_contained_in")]
pub fn is_contained_in(needle: &str, haystack: &str) -> bool {
    first_match(haystack.as_bytes(), needle.as_bytes(), 0).is_some()
}

/// The real search for an empty needle decodes the character at which it starts.
fn require_first_char(bytes: &[u8]) {
    if !bytes.is_empty() && width(bytes, 0).is_err() {
        crate::__keq_model_not_utf8()
    }
}

#[unsafe(export_name = "__keq_model_find")]
pub fn find(haystack: &str, needle: &str) -> Option<usize> {
    if needle.is_empty() {
        require_first_char(haystack.as_bytes());
    }
    first_match(haystack.as_bytes(), needle.as_bytes(), 0)
}

#[unsafe(export_name = "__keq_model_rfind")]
pub fn rfind(haystack: &str, needle: &str) -> Option<usize> {
    if needle.is_empty() {
        // As the real search does, which is undefined for some bytes that are not UTF-8.
        haystack.chars().next_back();
    }
    last_match(haystack.as_bytes(), needle.as_bytes(), haystack.len())
}

/// `memory` says how much of the needle is known to match at `position`, and nothing always does.
#[unsafe(export_name = "__keq_model_next_string")]
pub fn next_string(
    searcher: &mut TwoWaySearcher,
    haystack: &[u8],
    needle: &[u8],
    has_no_memory: bool,
) -> Option<(usize, usize)> {
    if !has_no_memory {
        searcher.memory = 0;
    }
    let Some(at) = first_match(haystack, needle, searcher.position) else {
        searcher.position = haystack.len();
        return None;
    };
    searcher.position = at + needle.len();
    Some((at, searcher.position))
}

#[unsafe(export_name = "__keq_model_next_string_back")]
pub fn next_string_back(
    searcher: &mut TwoWaySearcher,
    haystack: &[u8],
    needle: &[u8],
    has_no_memory: bool,
) -> Option<(usize, usize)> {
    if !has_no_memory {
        searcher.memory_back = needle.len();
    }
    let Some(at) = last_match(haystack, needle, searcher.end) else {
        searcher.end = 0;
        return None;
    };
    searcher.end = at;
    Some((at, at + needle.len()))
}
