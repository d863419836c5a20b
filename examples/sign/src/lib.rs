#[keq::equivalent_to("legacy.c", "sign")]
pub fn sign_wrong(x: i32) -> i32 {
    if x >= 0 { 1 } else { -1 }
}

/// Without a second argument, the C function has the same name.
#[keq::equivalent_to("legacy.c")]
pub fn sign(x: i32) -> i32 {
    if x > 0 {
        return 1;
    }
    if x < 0 {
        return -1;
    }
    0
}

/// Paths pair up by the inputs that take them, whatever their order.
#[keq::equivalent_to("legacy.c", "sign")]
pub fn sign_reordered(x: i32) -> i32 {
    if x < 0 {
        return -1;
    }
    if x > 0 {
        return 1;
    }
    0
}

/// Wrong too: C accepts negative numbers, and this does not.
#[keq::equivalent_to("legacy.c")]
pub fn echo(n: u32) -> u32 {
    n
}
