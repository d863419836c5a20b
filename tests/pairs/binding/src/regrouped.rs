//! A state that nests what C lists flat and the reverse, beside fields that only one side has.

pub struct Writer {
    live: u32,
    bits: u32,
    total: u32,
}

pub struct State {
    writer: Writer,
    total: u32,
    column: u32,
    line: u32,
    pub only_in_rust: std::time::Duration,
}

fn shift(s: &mut State, bit: u32) {
    s.writer.bits = s.writer.bits << 1 | bit & 1;
    s.writer.live = s.writer.live.wrapping_add(1);
}

#[keq::equivalent_to("c/regrouped.c")]
pub fn put(s: &mut State, bit: u32) {
    shift(s, bit);
    s.total = s.total.wrapping_add(1);
}

#[keq::equivalent_to("c/regrouped.c", "put")]
pub fn put_with_the_other_total(s: &mut State, bit: u32) {
    shift(s, bit);
    s.writer.total = s.writer.total.wrapping_add(1);
}

#[keq::equivalent_to("c/regrouped.c", "put")]
pub fn put_and_restart(s: &mut State, bit: u32) {
    put(s, bit);
    s.writer.live %= 32;
}

#[keq::equivalent_to("c/regrouped.c")]
pub fn next_line(s: &mut State) {
    (s.line, s.column) = (s.line.wrapping_add(1), 0);
}

#[keq::equivalent_to("c/regrouped.c", "next_line")]
pub fn next_column(s: &mut State) {
    (s.column, s.line) = (s.column.wrapping_add(1), 0);
}
