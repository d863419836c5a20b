//! Each recipe still catches a fault.

use crate::Refusal;

#[keq::equivalent_to(
    "recipes.c",
    requires = bytes.len() <= 16,
    returns = |index| index.map_or(-1, |index| index as i64)
)]
pub fn find(bytes: &[u8], wanted: u8) -> Option<usize> {
    bytes.iter().rposition(|&byte| byte == wanted)
}

#[keq::equivalent_to("recipes.c", returns = |result| match result {
    Ok(()) => 0,
    Err(Refusal::Invalid) => -22,
    Err(Refusal::NoSpace) => -28,
})]
pub fn reserve(stock: &mut u32, count: u32) -> Result<(), Refusal> {
    crate::reserve(stock, count).map_err(|_| Refusal::NoSpace)
}

#[keq::equivalent_to("recipes.c", out(quotient), returns = |r| r.is_some())]
pub fn divide(a: u32, b: u32) -> Option<u32> {
    (b != 0).then(|| a.div_ceil(b))
}

#[keq::equivalent_to("recipes.c", out(out[2 * text.len()]), returns = |r| r.len(), requires = text.len() <= 4)]
pub fn escape(text: &[u8]) -> Vec<u8> {
    let mut escaped = crate::escape(text);
    escaped.dedup();
    escaped
}

#[keq::equivalent_to("recipes.c", c_args = (bytes.len(), bytes, 1), requires = bytes.len() <= 16)]
pub fn checksum(bytes: &[u8]) -> u32 {
    crate::checksum(bytes)
}
