//! Pairs whose verdict depends on the profile. The manifest gives `release` the flag `-DNDEBUG`.

#[keq::equivalent_to("profiles.c")]
pub fn spend(funds: u32, price: u32) -> u32 {
    funds.checked_sub(price).unwrap()
}

#[keq::equivalent_to("profiles.c", "spend")]
pub fn spend_by_overflow_check(funds: u32, price: u32) -> u32 {
    funds - price
}

fn advance(clock: &mut u8) -> bool {
    *clock = clock.wrapping_add(1);
    true
}

#[keq::equivalent_to("profiles.c")]
pub fn tick(clock: &mut u8) {
    assert!(advance(clock));
}

#[keq::equivalent_to("profiles.c", "tick")]
pub fn tick_in_debug_assertion(clock: &mut u8) {
    debug_assert!(advance(clock));
}

#[keq::equivalent_to("profiles.c", "tick")]
pub fn tick_that_wraps_only_in_release(clock: &mut u8) {
    *clock += 1;
}

#[keq::equivalent_to("profiles.c")]
pub fn tenths(percent: u32) -> u32 {
    debug_assert!(percent <= 100);
    percent / 10
}

#[keq::equivalent_to("profiles.c", "tenths")]
pub fn tenths_always_checked(percent: u32) -> u32 {
    assert!(percent <= 100);
    percent / 10
}

#[cfg(debug_assertions)]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_twice_defined(x: u32) -> u32 {
    x / 2
}

#[cfg(not(debug_assertions))]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_twice_defined(x: u32) -> u32 {
    x >> 1
}

#[cfg(debug_assertions)]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_twice_defined_wrongly(x: u32) -> u32 {
    x / 2
}

#[cfg(not(debug_assertions))]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_twice_defined_wrongly(x: u32) -> u32 {
    x >> 2
}

#[cfg(debug_assertions)]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_only_in_dev(x: u32) -> u32 {
    x / 2
}

#[cfg(not(debug_assertions))]
#[keq::equivalent_to("profiles.c", "half")]
pub fn half_only_in_release(x: u32) -> u32 {
    x / 3
}

#[cfg_attr(debug_assertions, keq::equivalent_to("profiles.c", "half"))]
pub fn half_paired_only_in_dev(x: u32) -> u32 {
    if cfg!(debug_assertions) { x / 2 } else { x }
}

/// No input is left in `dev`, so only `release` can tell.
#[keq::equivalent_to("profiles.c", "half", requires = !cfg!(debug_assertions))]
pub fn half_undecided_in_dev(x: u32) -> u32 {
    x
}

#[keq::equivalent_to("profiles.c", "half", requires = cfg!(debug_assertions))]
pub fn half_undecided_in_release(x: u32) -> u32 {
    x / 2
}
