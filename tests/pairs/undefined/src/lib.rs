//! Undefined behaviour that leaves no trace in the result.

pub mod before_panic;
pub mod bits;
pub mod defined;
pub mod edges;
pub mod errno;
pub mod lifetimes;

#[keq::equivalent_to("legacy.c")]
pub fn load_into_unset(bytes: &[u8; 4]) -> u32 {
    u32::from_be_bytes(*bytes)
}

#[keq::equivalent_to("legacy.c")]
pub fn load(bytes: &[u8; 4]) -> u32 {
    u32::from_be_bytes(*bytes)
}

#[keq::equivalent_to("legacy.c")]
pub fn set_flag_in_unset(_x: i32) -> i32 {
    4
}

#[keq::equivalent_to("legacy.c")]
pub fn set_bit_field_in_unset(_x: i32) -> i32 {
    4
}

#[keq::equivalent_to("legacy.c")]
pub fn store_missing_result(_x: i32) -> i32 {
    1
}

#[keq::equivalent_to("legacy.c")]
pub fn ignore_missing_result(_x: i32) -> i32 {
    1
}
