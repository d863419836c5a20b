//! What people type.

#[keq::equivalent_to("c/ledger.c")]
pub fn currency_is_valid(code: &str) -> bool {
    code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase())
}

#[keq::equivalent_to("c/ledger.c")]
pub fn names_match(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

/// Hides all digits but those among the last four characters.
#[keq::equivalent_to("c/ledger.c")]
pub fn mask_number(text: &mut [u8]) {
    for byte in text.iter_mut().rev().skip(4) {
        if byte.is_ascii_digit() {
            *byte = b'*';
        }
    }
}

/// Reads four digits.
#[keq::equivalent_to("c/ledger.c", out(pin), returns = |r| r.map_or(-1, |_| 0))]
pub fn parse_pin(text: &str) -> Option<u16> {
    let digits: &[u8; 4] = text.as_bytes().try_into().ok()?;
    digits.iter().try_fold(0, |pin, &digit| {
        let value = char::from(digit).to_digit(10)?;
        Some(pin * 10 + value as u16)
    })
}

#[keq::equivalent_to("c/ledger.c", out(out[text.len()]), returns = |r| r.len())]
pub fn strip_spaces(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != b' ').collect()
}
