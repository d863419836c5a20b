//! Rust's checks, verified and then just missed. See tests/suite/obligations.rs.

pub fn arithmetic(a: u8, b: u8, n: u32) -> u8 {
    let guarded = if b > 0 { a / b } else { 0 }; //~ division VERIFIED
    let bare = a % b; //~ division FAILED b = 0
    let small = if a < 255 { a + 1 } else { 0 }; //~ overflow VERIFIED
    let large = a + 1; //~ overflow FAILED a = 255
    let low = if n < 8 { a << n } else { 0 }; //~ shift VERIFIED
    let high = if n <= 8 { a >> n } else { 0 }; //~ shift FAILED n = 8
    let fixed = a >> 2; //~ shift VERIFIED
    guarded ^ bare ^ small ^ large ^ low ^ high ^ fixed
}

pub fn asserted(x: u8) -> u8 {
    assert!(x % 4 < 4); //~ assert VERIFIED
    assert!(x != 9); //~ assert FAILED x = 9
    let least = x.max(1).checked_sub(1).unwrap(); //~ panic VERIFIED
    least ^ x.checked_sub(1).unwrap() //~ panic FAILED x = 0
}

pub fn neighbours(bytes: &[u8]) -> u8 {
    let mut all = 0;
    for i in 1..bytes.len() {
        all ^= bytes[i - 1]; //~ bounds VERIFIED
        all ^= bytes[i + 1]; //~ bounds FAILED
    }
    all
}

pub static mut RANGE: (i32, f32) = (0, 0.0);

pub fn in_range() {
    assert!(unsafe { RANGE } != (-3, 1.5)); //~ assert FAILED RANGE = (-3, 1.5)
}
