//! A binary that has its library's name, and uses it.

#![forbid(unsafe_code, unused)]

#[keq::equivalent_to("legacy.c", "twice")]
fn in_binary(n: u32) -> u32 {
    pairs_attribute::free::constant(n)
}

fn main() {
    println!("{}", in_binary(2));
}
