//! The code of docs/recipes.md.

pub mod near_misses;

#[keq::equivalent_to("recipes.c", returns = |index| index.map_or(-1, |index| index as i64))]
pub fn find(bytes: &[u8], wanted: u8) -> Option<usize> {
    bytes.iter().position(|&byte| byte == wanted)
}

pub enum Refusal {
    Invalid,
    NoSpace,
}

#[keq::equivalent_to("recipes.c", returns = |result| match result {
    Ok(()) => 0,
    Err(Refusal::Invalid) => -22,
    Err(Refusal::NoSpace) => -28,
})]
pub fn reserve(stock: &mut u32, count: u32) -> Result<(), Refusal> {
    if count == 0 {
        return Err(Refusal::Invalid);
    }
    *stock = stock.checked_sub(count).ok_or(Refusal::NoSpace)?;
    Ok(())
}

#[keq::equivalent_to("recipes.c", out(quotient), returns = |r| r.is_some())]
pub fn divide(a: u32, b: u32) -> Option<u32> {
    a.checked_div(b)
}

#[keq::equivalent_to("recipes.c", out(out[2 * text.len()]), returns = |r| r.len(), requires = text.len() <= 4)]
pub fn escape(text: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::new();
    for &byte in text {
        if byte == b'"' {
            escaped.push(b'\\');
        }
        escaped.push(byte);
    }
    escaped
}

#[keq::equivalent_to("recipes.c", c_args = (bytes.len(), bytes, 0), requires = bytes.len() <= 16)]
pub fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte)).sum()
}
