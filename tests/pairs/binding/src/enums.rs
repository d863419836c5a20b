//! A C enum holds any number of its type, and one that is used as flags does hold them.

use keq::equivalent_to;

#[derive(Clone, Copy, PartialEq)]
pub enum Bit {
    First = 1,
    Second = 2,
    Third = 4,
}

#[equivalent_to("c/enums.c", "may_write")]
#[equivalent_to("c/enums.c", "is_write")]
#[equivalent_to("c/enums.c", "is_left")]
#[equivalent_to("c/enums.c", "may_write", domain = "common")]
pub fn is_second(bit: Bit) -> bool {
    bit == Bit::Second
}

#[equivalent_to("c/enums.c")]
#[equivalent_to("c/enums.c", "is_write")]
pub fn may_write(mode: u32) -> bool {
    mode & 2 != 0
}

pub struct File {
    pub size: u32,
    pub mode: Bit,
}

#[equivalent_to("c/enums.c")]
pub fn is_open_to_write(f: &File) -> bool {
    f.mode == Bit::Second
}

#[equivalent_to("c/enums.c")]
pub fn covers(have: Bit, want: Bit) -> bool {
    have == want
}

#[equivalent_to("c/enums.c")]
#[equivalent_to("c/enums.c", "logarithm")]
pub fn bits(w: Bit) -> u32 {
    w as u32 * 8
}

pub enum Kind {
    Data,
    Ack,
    Reset,
}

#[equivalent_to("c/enums.c")]
pub fn header(k: Kind, n: u8) -> u32 {
    u32::from(n) * 4 + k as u32
}

#[equivalent_to("c/enums.c")]
pub fn is_control(k: u32) -> bool {
    k != 0
}

#[equivalent_to("c/enums.c", "is_control")]
pub fn is_ack_or_reset(k: u32) -> bool {
    k == 1 || k == 2
}

#[equivalent_to("c/enums.c", "is_control")]
pub fn is_control_byte(k: u8) -> bool {
    k != 0
}

pub struct Packet {
    pub kind: i32,
}

#[equivalent_to("c/enums.c")]
pub fn is_control_packet(p: &Packet) -> bool {
    p.kind != 0
}

#[equivalent_to("c/enums.c", "is_control_packet")]
pub fn is_positive_packet(p: &Packet) -> bool {
    p.kind > 0
}

pub enum Unit {
    Second,
    Minute,
    Hour,
}

#[equivalent_to("c/enums.c")]
pub fn seconds(u: Unit) -> u32 {
    [1, 60, 3600][u as usize]
}

pub enum SortedUnit {
    Hour,
    Minute,
    Second,
}

/// Right by value, and its hour has one second.
#[equivalent_to("c/enums.c", "seconds")]
pub fn seconds_of_sorted(u: SortedUnit) -> u32 {
    [1, 60, 3600][u as usize]
}
