//! Reads a panic, a signal or a sanitizer's report as an abort or as a kind of undefined behaviour.

use keq_ir::{Fault, Stop};

use crate::Error;
use crate::process::Process;

/// How the panics start by which a Rust debug build reports undefined behaviour.
const RUST_CHECKS: &[(&str, Fault)] = &[
    ("misaligned pointer dereference", Fault::Misaligned),
    ("null pointer dereference occurred", Fault::Null),
    (
        "trying to construct an enum from an invalid value",
        Fault::InvalidValue,
    ),
];
const RUST_PRECONDITION: &str = "unsafe precondition(s) violated";

/// Parts of the names that AddressSanitizer and MemorySanitizer give to faults.
const SANITIZER_FAULTS: &[(&str, Fault)] = &[
    ("use-of-uninitialized-value", Fault::Uninitialised),
    ("param-overlap", Fault::Overlap),
    ("double-free", Fault::InvalidFree),
    ("bad-free", Fault::InvalidFree),
    ("use-after-poison", Fault::OutOfBounds),
    ("use-after-", Fault::Dangling),
    ("buffer-overflow", Fault::OutOfBounds),
    ("buffer-underflow", Fault::OutOfBounds),
    ("negative-size-param", Fault::OutOfBounds),
    ("unknown-crash", Fault::OutOfBounds),
];

/// The `si_code` of a fault that names no address, such as a vector access that is misaligned.
const GENERAL_PROTECTION: i32 = libc::SI_KERNEL;
/// Fields of a null pointer lie below this.
const NULL_PAGE: u64 = 4096;

/// The expected fault if it is among those that fit a symptom, else the first of them.
fn one_of(fitting: &[Fault], expected: Option<Fault>) -> Stop {
    let fault = expected.filter(|fault| fitting.contains(fault));
    Stop::Undefined(fault.unwrap_or(fitting[0]))
}

pub fn of_panic(message: &str, expected: Option<Fault>) -> Stop {
    if message.starts_with(RUST_PRECONDITION) {
        return Stop::Undefined(expected.unwrap_or(Fault::Precondition));
    }
    match RUST_CHECKS
        .iter()
        .find(|(start, _)| message.starts_with(start))
    {
        Some(&(_, fault)) => Stop::Undefined(fault),
        None => Stop::abort(keq_ir::Hazard::Panic, format!("panics: {message}")),
    }
}

pub fn of_report(summary: &str) -> Result<Stop, Error> {
    let known = SANITIZER_FAULTS
        .iter()
        .find(|(name, _)| summary.contains(name));
    let fault = known.ok_or_else(|| Error::Lost(summary.to_owned()))?.1;
    Ok(Stop::Undefined(fault))
}

/// A signal that the program's own code raised.
pub struct Signal {
    pub number: i32,
    pub code: i32,
    /// What was accessed, or the instruction that trapped.
    pub address: u64,
    /// Whether that is within the side's shared object.
    pub in_library: bool,
}

impl Signal {
    pub fn stop(&self, process: &mut Process, expected: Option<Fault>) -> Result<Stop, Error> {
        let fitting: &[Fault] = match self.number {
            libc::SIGILL | libc::SIGTRAP => match trapped_check(process, self.address)? {
                Some(check) => faults_of_check(check),
                // Compilers put the trap that means "abort" also where control cannot get to.
                None if expected == Some(Fault::Unreachable) => &[Fault::Unreachable],
                None => return Ok(Stop::abort(keq_ir::Hazard::Abort, "traps")),
            },
            libc::SIGFPE => &[
                Fault::DivisionByZero,
                Fault::DivisionOverflow,
                Fault::Overflow,
            ],
            // The program's own calls to `abort` go to a stub. This is `free` finding damage.
            libc::SIGABRT => &[Fault::InvalidFree, Fault::OutOfBounds, Fault::Dangling],
            _ if self.code == GENERAL_PROTECTION => {
                &[Fault::OutOfBounds, Fault::Misaligned, Fault::Uninitialised]
            }
            _ if self.address < NULL_PAGE => &[Fault::Null, Fault::OutOfBounds],
            _ if self.in_library => &[Fault::WriteToConstant, Fault::OutOfBounds],
            _ => &[
                Fault::OutOfBounds,
                Fault::Dangling,
                Fault::Null,
                Fault::InvalidFree,
            ],
        };
        Ok(one_of(fitting, expected))
    }
}

/// The number that a trap of UndefinedBehaviorSanitizer carries, in x86-64's `ud1`.
fn trapped_check(process: &mut Process, instruction: u64) -> Result<Option<u8>, Error> {
    Ok(match process.read(instruction, 5)?[..] {
        [0x67, 0x0f, 0xb9, 0x00, _] => Some(0),
        [0x67, 0x0f, 0xb9, 0x40, check] => Some(check),
        _ => None,
    })
}

/// Checks are numbered as in clang's `LIST_SANITIZER_CHECKS`.
fn faults_of_check(check: u8) -> &'static [Fault] {
    match check {
        0 | 12 | 13 | 21 => &[Fault::Overflow],
        1 => &[Fault::Unreachable],
        3 => &[
            Fault::DivisionByZero,
            Fault::DivisionOverflow,
            Fault::Overflow,
        ],
        5 => &[Fault::FloatToInteger],
        10 => &[Fault::InvalidValue],
        16 => &[Fault::Null],
        18 | 19 => &[Fault::OutOfBounds],
        20 => &[Fault::Shift, Fault::Overflow],
        22 => &[Fault::Null, Fault::Misaligned],
        _ => &[Fault::Precondition],
    }
}
