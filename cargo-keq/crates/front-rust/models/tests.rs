//! Runs each model against its routine. `tests/models.rs` builds this with unstable features.

use std::ffi::{CStr, CString};
use std::mem::transmute;
use std::str::pattern::{Pattern, ReverseSearcher, Searcher, StrSearcher};

use crate::{slices, strings};

const ROUNDS: usize = 4000;
/// Of each width, with last bytes in common.
const CHARS: [char; 12] = [
    'a',
    'b',
    'A',
    '\0',
    '@',
    '`',
    'é',
    'ũ',
    '\u{3a9}',
    '\u{20a9}',
    '\u{10a9}',
    '\u{1f0a9}',
];

#[unsafe(no_mangle)]
extern "C" fn __keq_model_scratch(size: usize) -> *mut u8 {
    vec![0; size].leak().as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn __keq_model_not_utf8() -> ! {
    panic!("a model has refused valid text")
}

struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % end
    }

    /// A sequence of a few of these, often past the routines' chunks, with some rare others.
    fn sequence<T: Copy>(&mut self, all: &[T], longest: usize) -> Vec<T> {
        let common = Vec::from_iter((0..=self.below(3)).map(|_| all[self.below(all.len())]));
        let longest = [longest.min(6), longest][self.below(2)];
        Vec::from_iter((0..self.below(longest + 1)).map(|_| match self.below(40) {
            0 => all[self.below(all.len())],
            _ => common[self.below(common.len())],
        }))
    }

    fn text(&mut self, longest: usize) -> String {
        String::from_iter(self.sequence(&CHARS, longest))
    }

    /// Text with a few bytes changed, or cut short.
    fn bytes(&mut self) -> Vec<u8> {
        let mut bytes = self.text(150).into_bytes();
        for _ in 0..self.below(3).min(bytes.len()) {
            let at = self.below(bytes.len());
            bytes[at] = self.below(256) as u8;
        }
        bytes.truncate(bytes.len().saturating_sub(self.below(2)));
        bytes
    }

    /// Often a part of `text`.
    fn needle(&mut self, text: &str) -> String {
        let skipped = text.chars().skip(self.below(text.len() + 1));
        let longest = [4, 40][self.below(2)];
        String::from_iter(skipped.take(self.below(longest))) + &self.text(1)
    }
}

fn repeat(mut test: impl FnMut(&mut Random)) {
    let mut random = Random(1);
    (0..ROUNDS).for_each(|_| test(&mut random));
}

#[test]
fn scans_of_bytes() {
    use core::slice::memchr::{memchr, memrchr};
    repeat(|random| {
        let (bytes, wanted) = (random.bytes(), [0, b'a', 0xa9][random.below(3)]);
        assert_eq!(slices::memchr(wanted, &bytes), memchr(wanted, &bytes));
        assert_eq!(slices::memrchr(wanted, &bytes), memrchr(wanted, &bytes));
        assert_eq!(slices::is_ascii(&bytes), bytes.is_ascii());
        let mut other = bytes.to_ascii_uppercase();
        if let Some(byte) = other.get_mut(random.below(2 * bytes.len() + 1)) {
            *byte ^= 0x20;
        }
        other.truncate(random.below(2000));
        let expected = bytes.eq_ignore_ascii_case(&other);
        assert_eq!(slices::eq_ignore_ascii_case(&bytes, &other), expected);
    });
}

#[test]
fn slices_of_numbers() {
    macro_rules! check {
        ($module:ident, $values:expr $(, $sort:ident)*) => {
            repeat(|random| {
                use slices::$module as model;
                let (values, mut real) = ($values, random.sequence(&$values, 100));
                let wanted = values[random.below(values.len())];
                assert_eq!(model::contains(&wanted, &real), real.contains(&wanted));
                assert_eq!(model::is_sorted(&real), real.is_sorted());
                let mut own = real.clone();
                $(model::sort(&mut own);
                real.$sort();
                assert_eq!(own, real);)*
                let (by, half) = (random.below(real.len() + 1), real.len() / 2);
                model::rotate_left(&mut own, by);
                real.rotate_left(by);
                assert_eq!(model::is_sorted(&real), real.is_sorted());
                model::rotate_right(&mut own, half);
                real.rotate_right(half);
                let (front, back) = own.split_at_mut(half);
                model::swap_with_slice(front, &mut back[..half]);
                let (front, back) = real.split_at_mut(half);
                front.swap_with_slice(&mut back[..half]);
                assert_eq!(format!("{own:?}"), format!("{real:?}"));
            })
        };
    }
    check!(of_u8, [0, 1, 0x80, 0xff], sort);
    check!(of_i16, [i16::MIN, -1, 0, 7], sort_unstable);
    check!(of_u128, [0, 1, 1 << 64, u128::MAX], sort);
    check!(of_char, CHARS, sort_unstable);
    check!(of_f64, [0.0, -0.0, 1.5, f64::NAN]);
}

#[test]
fn validation_and_c_strings() {
    let check = |bytes: &[u8]| assert_eq!(strings::from_utf8(bytes), str::from_utf8(bytes));
    for [lead, second] in (0..=u16::MAX).map(u16::to_be_bytes) {
        for rest in [&[][..], &[0x80], &[0xc0], &[0xbf, 0xbf], &[0x80, 0x7f]] {
            check(&[&[b'a', lead, second], rest].concat());
        }
    }
    repeat(|random| {
        let mut bytes = random.bytes();
        check(&bytes);
        assert_eq!(strings::new_c_string(&bytes), CString::new(&*bytes));
        bytes.extend((random.below(2) == 0).then_some(0));
        let until = CStr::from_bytes_until_nul(&bytes);
        assert_eq!(strings::from_bytes_until_nul(&bytes), until);
        let with = CStr::from_bytes_with_nul(&bytes);
        assert_eq!(strings::from_bytes_with_nul(&bytes), with);
        assert_eq!(until.clone().map(strings::to_str), until.map(CStr::to_str));
    });
}

#[test]
fn counting_characters() {
    repeat(|random| {
        let (text, count) = (random.text(150), random.below(160));
        assert_eq!(strings::count_chars(text.chars()), text.chars().count());
        let (mut own, mut real) = (text.chars(), text.chars());
        assert_eq!(strings::advance_by(&mut own, count), real.advance_by(count));
        assert_eq!(own.as_str() as *const str, real.as_str() as *const str);
    });
}

#[test]
fn searches_for_a_character() {
    repeat(|random| {
        let bytes = random.bytes();
        let text = unsafe { str::from_utf8_unchecked(&bytes) };
        let mut real = CHARS[random.below(CHARS.len())].into_searcher(text);
        let mut own: strings::CharSearcher = unsafe { transmute(real.clone()) };
        for _ in 0..12 {
            match random.below(2) {
                0 => assert_eq!(strings::next_char(&mut own), real.next_match()),
                _ => assert_eq!(strings::next_char_back(&mut own), real.next_match_back()),
            }
            let real: strings::CharSearcher = unsafe { transmute(real.clone()) };
            assert_eq!(
                (own.finger, own.finger_back),
                (real.finger, real.finger_back)
            );
        }
    });
}

/// The part of a searcher for a needle that is not empty.
fn two_way<'a>(searcher: &'a mut StrSearcher) -> &'a mut strings::TwoWaySearcher {
    enum Kind {
        _Empty(usize, usize, bool, bool, bool),
        TwoWay(strings::TwoWaySearcher),
    }
    struct Mirror<'a>(&'a str, &'a str, Kind);
    match unsafe { transmute::<&mut StrSearcher, &mut Mirror>(searcher) } {
        Mirror(_, _, Kind::TwoWay(part)) => part,
        _ => panic!("the needle is empty"),
    }
}

#[test]
fn searches_for_a_string() {
    repeat(|random| {
        let text = random.text(100);
        let (text, needle) = (&*text, &*random.needle(&text));
        assert_eq!(
            strings::is_contained_in(needle, text),
            text.contains(needle)
        );
        assert_eq!(strings::find(text, needle), text.find(needle));
        assert_eq!(strings::rfind(text, needle), text.rfind(needle));
        let (mut own, mut real) = (needle.into_searcher(text), needle.into_searcher(text));
        let (text, needle) = (text.as_bytes(), needle.as_bytes());
        for _ in 0..12 * usize::from(!needle.is_empty()) {
            let part = two_way(&mut own);
            let is_long = part.memory == usize::MAX;
            let (own, real) = match random.below(4) {
                0 => (
                    strings::next_string(part, text, needle, is_long),
                    real.next_match(),
                ),
                1 => (
                    strings::next_string_back(part, text, needle, is_long),
                    real.next_match_back(),
                ),
                // The real code goes on from where the model has left off.
                2 => (own.next_reject(), real.next_reject()),
                _ => (own.next_reject_back(), real.next_reject_back()),
            };
            assert_eq!(own, real);
        }
    });
}
