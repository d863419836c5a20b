//! How much of a buffer the C library's functions without a model may use.

use keq_front_llvm::{Buffer, Value};

use crate::policy::text_argument;
use crate::usage::calls_one_of;

const fn filled(pointer: usize, factors: &'static [usize]) -> Buffer {
    Buffer {
        pointer,
        factors,
        is_written: true,
        is_optional: false,
    }
}

const fn read(pointer: usize, factors: &'static [usize]) -> Buffer {
    Buffer {
        pointer,
        factors,
        is_written: false,
        is_optional: false,
    }
}

const BUFFERS: [(&str, Buffer); 8] = [
    (
        "getcwd",
        Buffer {
            is_optional: true,
            ..filled(0, &[1])
        },
    ),
    (
        "fgets fgets_unlocked gethostname getlogin_r getrandom getentropy arc4random_buf \
         explicit_bzero",
        filled(0, &[1]),
    ),
    ("fread fread_unlocked", filled(0, &[1, 2])),
    (
        "read pread pread64 recv recvfrom readlink strerror_r __xpg_strerror_r ttyname_r confstr",
        filled(1, &[2]),
    ),
    ("readlinkat", filled(2, &[3])),
    ("fwrite fwrite_unlocked", read(0, &[1, 2])),
    (
        "write pwrite pwrite64 send sendto bind connect",
        read(1, &[2]),
    ),
    ("setsockopt", read(3, &[4])),
];

/// The buffer whose size the call is told.
pub(crate) fn buffer_used(call: Value<'_>) -> Option<Buffer> {
    let found = BUFFERS.iter().find(|(names, _)| calls_one_of(call, names));
    // Where the buffer is not first, a number is, and a function that takes none is a namesake.
    let starts_with_number = call.argument(0).is_some_and(|first| !first.is_pointer());
    let buffer = found.map(|&(_, buffer)| buffer);
    buffer.filter(|it| it.pointer == 0 || starts_with_number)
}

/// Whether the call stores text that it reads in a buffer whose size is none of its arguments.
pub(crate) fn stores_unsized_text(call: Value<'_>) -> bool {
    let scanners = [
        ("scanf __isoc99_scanf __isoc23_scanf", 0),
        ("fscanf __isoc99_fscanf __isoc23_fscanf", 1),
    ];
    match scanners.iter().find(|(names, _)| calls_one_of(call, names)) {
        Some(&(_, format)) => text_argument(call, format).is_none_or(|it| scans_text(&it)),
        None => calls_one_of(call, "gets getwd"),
    }
}

fn scans_text(format: &str) -> bool {
    format.split('%').skip(1).any(|conversion| {
        let rest =
            conversion.trim_start_matches(|it: char| it.is_ascii_digit() || "$l".contains(it));
        rest.starts_with(['s', '[']) || (rest.starts_with('c') && rest != conversion)
    })
}

#[test]
fn only_formats_that_store_text_are_found() {
    assert!(
        ["%s", "%d %9s", "%[a-z]", "%4c"]
            .into_iter()
            .all(scans_text)
    );
    assert!(!scans_text("%ld %c %*s"));
}
