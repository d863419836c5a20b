//! Volatile accesses to memory that may be a device's.

extern "C" {
    static mut WATCHDOG: u32;
    fn settle();
}

#[keq::equivalent_to("c/devices.c", len(reg = 1))]
pub unsafe fn pulse(reg: *mut u32) {
    reg.write_volatile(1);
    reg.write_volatile(0);
}

#[keq::equivalent_to("c/devices.c", "pulse", len(reg = 1))]
#[keq::equivalent_to("c/devices.c", "pulse", len(reg = 1), disjoint(reg))]
pub unsafe fn plain_pulse(reg: *mut u32) {
    *reg = 1;
    *reg = 0;
}

#[keq::equivalent_to("c/devices.c", "pulse", len(reg = 1))]
pub unsafe fn other_pulse(reg: *mut u32) {
    reg.write_volatile(2);
    reg.write_volatile(0);
}

#[keq::equivalent_to("c/devices.c", "reset", len(reg = 1))]
pub unsafe fn late_reset(reg: *mut u32) {
    settle();
    reg.write_volatile(1);
}

#[keq::equivalent_to("c/devices.c", len(fifo = 1))]
pub unsafe fn pop_word(fifo: *mut u8) -> u16 {
    u16::from_be_bytes([fifo.read_volatile(), fifo.read_volatile()])
}

#[keq::equivalent_to("c/devices.c", "pop_word", len(fifo = 1))]
pub unsafe fn pop_swapped(fifo: *mut u8) -> u16 {
    u16::from_le_bytes([fifo.read_volatile(), fifo.read_volatile()])
}

#[keq::equivalent_to("c/devices.c", "await", len(status = 1))]
pub unsafe fn wait(status: *mut u32) {
    while status.read_volatile() & 1 == 0 {}
}

#[keq::equivalent_to("c/devices.c")]
pub unsafe fn feed() {
    (&raw mut WATCHDOG).write_volatile(0x55);
    (&raw mut WATCHDOG).write_volatile(0xaa);
}

#[keq::equivalent_to("c/devices.c", "feed")]
pub unsafe fn feed_once() {
    (&raw mut WATCHDOG).write_volatile(0xaa);
}

#[keq::equivalent_to("c/devices.c", len(p = n))]
pub unsafe fn wipe(p: *mut u8, n: usize) {
    for i in 0..n {
        p.add(i).write_volatile(0);
    }
}

/// No device lies behind a `&mut`.
#[keq::equivalent_to("c/devices.c", "wipe")]
pub fn wipe_slice(bytes: &mut [u8]) {
    bytes.fill(0);
}

static mut LEVEL: u32 = 0;

#[keq::equivalent_to("c/devices.c", globals(ticks = LEVEL))]
#[keq::equivalent_to("c/devices.c", "strobe_port", globals(port = LEVEL))]
pub unsafe fn strobe() {
    LEVEL = 0;
}
