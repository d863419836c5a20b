//! Shared references may lead to the same memory.

use std::cell::Cell;
use std::ffi::CStr;

pub struct Release {
    pub major: u8,
    pub build: u32,
    pub minor: u8,
}

#[keq::equivalent_to("legacy.c")]
pub fn is_rival(one: &Release, other: &Release) -> i32 {
    (!std::ptr::eq(one, other) && one.major == other.major).into()
}

#[keq::equivalent_to("legacy.c", "is_rival")]
#[keq::equivalent_to("legacy.c", "is_rival", disjoint(one, other))]
pub fn is_rival_of_itself(one: &Release, other: &Release) -> i32 {
    (one.major == other.major).into()
}

#[keq::equivalent_to("legacy.c")]
pub fn same_build(one: &Release, other: &Release) -> i32 {
    (one.build == other.build).into()
}

#[keq::equivalent_to("legacy.c")]
pub fn same_text(one: &CStr, other: &CStr) -> i32 {
    (one == other).into()
}

#[keq::equivalent_to("legacy.c")]
pub fn is_tail(_one: &CStr, _other: &CStr) -> i32 {
    0
}

#[keq::equivalent_to("legacy.c")]
pub fn same_start(one: &[u8], other: &[u8]) -> i32 {
    (!one.is_empty() && std::ptr::eq(one, other)).into()
}

#[repr(C)]
pub struct Ends<'a> {
    pub from: &'a u32,
    pub to: &'a u32,
}

#[keq::equivalent_to("legacy.c")]
pub fn is_loop(_ends: &Ends) -> i32 {
    0
}

pub struct Account {
    balance: Cell<u32>,
}

#[keq::equivalent_to("legacy.c")]
pub fn balance_of(account: &Account) -> u32 {
    account.balance.get()
}

#[keq::equivalent_to("legacy.c")]
pub fn transfer(from: &Account, to: &Account, amount: u32) {
    from.balance.set(from.balance.get().wrapping_sub(amount));
    to.balance.set(to.balance.get().wrapping_add(amount));
}

#[keq::equivalent_to("legacy.c", "transfer")]
pub fn transfer_read_first(from: &Account, to: &Account, amount: u32) {
    let (debited, credited) = (from.balance.get(), to.balance.get());
    from.balance.set(debited.wrapping_sub(amount));
    to.balance.set(credited.wrapping_add(amount));
}

#[repr(C)]
pub struct Tally<'a> {
    hits: &'a Cell<u32>,
    misses: &'a Cell<u32>,
}

#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", disjoint(tally))]
pub fn count_hit(tally: &Tally) -> u32 {
    let misses = tally.misses.get();
    tally.hits.set(tally.hits.get().wrapping_add(1));
    misses
}

#[keq::equivalent_to("legacy.c")]
pub fn is_within(item: &u32, all: &[u32; 4]) -> i32 {
    ((&raw const *item).addr().wrapping_sub(all.as_ptr().addr()) < 16).into()
}

#[keq::equivalent_to("legacy.c", "is_within")]
pub fn is_never_within(_item: &u32, _all: &[u32; 4]) -> i32 {
    0
}
