//! Gives the port the C functions' shape, where an option alone cannot. Only the proofs call these.

use crate::account::{Account, Kind, Refusal};
use crate::date::Date;
use crate::text;

/// The code that C returns for a result.
pub fn status(result: Result<(), Refusal>) -> i32 {
    match result {
        Ok(()) => 0,
        Err(Refusal::Frozen) => -1,
        Err(Refusal::NoFunds) => -2,
        Err(Refusal::Overflow) => -3,
    }
}

#[keq::equivalent_to("c/ledger.c")]
pub fn account_open(account: &mut Account, kind: Kind, today: Date) {
    *account = Account::open(kind, today);
}

#[keq::equivalent_to("c/ledger.c", requires = text.len() <= 8)]
pub fn parse_pin(text: &str, pin: &mut u16) -> i32 {
    let Some(parsed) = text::parse_pin(text) else {
        return -1;
    };
    *pin = parsed;
    0
}

#[keq::equivalent_to("c/ledger.c", requires = text.len() <= 6)]
pub fn strip_spaces(text: &[u8], out: &mut [u8; 6]) -> usize {
    let stripped = text::strip_spaces(text);
    out[..stripped.len()].copy_from_slice(&stripped);
    stripped.len()
}
