//! Numbered movements of money.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::date::Date;

static NEXT_SERIAL: AtomicU32 = AtomicU32::new(1);

#[derive(Clone, Debug)]
pub struct Entry {
    pub serial: u32,
    pub amount: i32,
    pub booked: Date,
}

impl Entry {
    #[keq::equivalent_to("c/ledger.c", "entry_new", globals(next_serial = NEXT_SERIAL))]
    pub fn new(amount: i32, booked: Date) -> Self {
        Self {
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            amount,
            booked,
        }
    }
}

/// Numbers the next entry `serial`, or 1 for 0.
#[keq::equivalent_to("c/ledger.c", "entries_restart", globals(next_serial = NEXT_SERIAL))]
pub fn restart(serial: u32) {
    NEXT_SERIAL.store(serial.max(1), Ordering::Relaxed);
}

#[keq::equivalent_to("c/ledger.c", "entries_total")]
pub fn total(entries: &[Entry]) -> i64 {
    entries.iter().map(|entry| i64::from(entry.amount)).sum()
}

#[keq::equivalent_to("c/ledger.c", "entries_find", returns = |at| at.map_or(-1, |at| at as i64))]
pub fn find(entries: &[Entry], serial: u32) -> Option<usize> {
    entries.iter().position(|entry| entry.serial == serial)
}

#[keq::equivalent_to("c/ledger.c", "entries_debits_since")]
pub fn debits_since(entries: &[Entry], since: &Date) -> usize {
    let recent = entries.iter().filter(|entry| entry.booked >= *since);
    recent.filter(|entry| entry.amount < 0).count()
}

#[keq::equivalent_to("c/ledger.c", "entries_in_order")]
pub fn in_order(entries: &[Entry]) -> bool {
    entries.is_sorted_by_key(|entry| entry.booked)
}
