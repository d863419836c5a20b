//! An external function may read and write the globals that it can reach.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

extern "C" {
    fn run_hooks();
    static mut ticks: u32;
}

pub struct Stats {
    pub total: u32,
    pub level: u8,
}

static mut BUSY: u32 = 0;
static mut DEPTH: u32 = 0;
static mut EVENTS: u32 = 0;
static mut STATS: Stats = Stats { total: 0, level: 0 };
static READY: AtomicBool = AtomicBool::new(false);

#[keq::equivalent_to("c/hooks.c", globals(busy = BUSY))]
pub unsafe fn with_busy() {
    BUSY = 1;
    run_hooks();
    BUSY = 0;
}

#[keq::equivalent_to("c/hooks.c", "with_busy", globals(busy = BUSY))]
pub unsafe fn never_busy() {
    run_hooks();
    BUSY = 0;
}

/// No other file can name `depth`.
#[keq::equivalent_to("c/hooks.c", globals(depth = DEPTH))]
pub unsafe fn with_depth() {
    run_hooks();
}

#[keq::equivalent_to("c/hooks.c", globals(ready = READY))]
pub unsafe fn is_ready() -> bool {
    run_hooks();
    READY.load(Relaxed)
}

#[keq::equivalent_to("c/hooks.c", "is_ready", globals(ready = READY))]
pub unsafe fn was_ready() -> bool {
    let ready = READY.load(Relaxed);
    run_hooks();
    ready
}

#[keq::equivalent_to("c/hooks.c", globals(stats = STATS))]
pub unsafe fn total() -> u32 {
    STATS.level = 1;
    run_hooks();
    STATS.total
}

#[keq::equivalent_to("c/hooks.c", "total", globals(stats = STATS))]
pub unsafe fn earlier_total() -> u32 {
    STATS.level = 1;
    let total = STATS.total;
    run_hooks();
    total
}

#[keq::equivalent_to("c/hooks.c")]
pub unsafe fn elapsed() -> u32 {
    let start = ticks;
    run_hooks();
    ticks.wrapping_sub(start)
}

#[keq::equivalent_to("c/hooks.c", "elapsed")]
pub unsafe fn nothing_elapsed() -> u32 {
    run_hooks();
    0
}

/// `events` is `static`, but another function has given its address away.
#[keq::equivalent_to("c/hooks.c", globals(events = EVENTS))]
pub unsafe fn poll_events() -> u32 {
    run_hooks();
    EVENTS
}

#[keq::equivalent_to("c/hooks.c", "poll_events", globals(events = EVENTS))]
pub unsafe fn earlier_events() -> u32 {
    let events = EVENTS;
    run_hooks();
    events
}

#[keq::equivalent_to("c/hooks.c", globals(busy = BUSY))]
pub unsafe fn busy_rounds(n: u32) {
    for i in 0..n {
        BUSY = i;
        run_hooks();
    }
    BUSY = 0;
}

/// Only induction could prove this, and it must not.
#[keq::equivalent_to("c/hooks.c", "busy_rounds", globals(busy = BUSY), timeout = 1)]
pub unsafe fn busy_in_early_rounds(n: u32) {
    for i in 0..n {
        BUSY = i.min(1_000_000);
        run_hooks();
    }
    BUSY = 0;
}

unsafe fn descend(n: u32) {
    if n > 0 {
        run_hooks();
        descend(n - 1);
        run_hooks();
    }
}

#[keq::equivalent_to("c/hooks.c", globals(busy = BUSY))]
pub unsafe fn busy_descent(n: u32) {
    BUSY = 1;
    descend(n);
    BUSY = 0;
}

/// A lemma about `descend` says nothing of `busy`, which its hooks see all the same.
#[keq::equivalent_to("c/hooks.c", "busy_descent", globals(busy = BUSY))]
pub unsafe fn idle_descent(n: u32) {
    descend(n);
    BUSY = 0;
}

#[keq::equivalent_to("c/hooks.c", "busy_after_descent", globals(busy = BUSY))]
pub unsafe fn busy_before_descent(n: u32) -> u32 {
    let busy = BUSY;
    descend(n);
    busy
}
