//! Another file may replace a weak definition.

extern "C" {
    #[link_name = "board_offset"]
    fn offset() -> u32;
    fn on_line(line: u32);
}

#[keq::equivalent_to("c/weak.c")]
pub fn board_offset() -> u32 {
    0
}

#[keq::equivalent_to("c/weak.c")]
pub unsafe fn address(base: u32) -> u32 {
    base.wrapping_add(offset())
}

#[keq::equivalent_to("c/weak.c", "address")]
pub fn default_address(base: u32) -> u32 {
    base
}

#[keq::equivalent_to("c/weak.c", "address", c_sources = ["c/board.c"])]
pub fn board_address(base: u32) -> u32 {
    base.wrapping_add(16)
}

#[keq::equivalent_to("c/weak.c")]
pub fn scaled(x: u32) -> u32 {
    x.wrapping_mul(2)
}

#[keq::equivalent_to("c/weak.c")]
pub unsafe fn dispatch(line: u32) {
    on_line(line);
}

#[keq::equivalent_to("c/weak.c", "dispatch")]
pub fn default_dispatch(_line: u32) {}
