use keq::equivalent_to;

#[repr(C)]
pub struct Lanes {
    pub left: [u8; 4],
    pub right: [u8; 4],
}

#[equivalent_to("c/language.c")]
pub fn left_lane(lanes: &Lanes, index: u8) -> u8 {
    lanes.left[usize::from(index & 7)]
}

/// What C happens to read, though it has left the inner array.
#[equivalent_to("c/language.c", "left_lane")]
pub fn either_lane(lanes: &Lanes, index: u8) -> u8 {
    let half = if index & 4 == 0 {
        lanes.left
    } else {
        lanes.right
    };
    half[usize::from(index & 3)]
}

/// An index so large that its byte offset wraps is out of bounds too.
#[equivalent_to("c/language.c")]
pub fn word_at(words: &[u32; 4], index: usize) -> u32 {
    words[index]
}

#[equivalent_to("c/language.c")]
pub fn shifted(value: u32, amount: u64) -> u32 {
    value >> amount
}

#[equivalent_to("c/language.c", "shifted", c_ub = "deny")]
pub fn shifted_by_low_half(value: u32, amount: u64) -> u32 {
    value >> (amount as u32)
}

/// C is defined where `set` is false, although clang checks both arms.
#[equivalent_to("c/language.c", "top_bit")]
pub fn top_bit_panics(_set: bool) -> i32 {
    panic!()
}

#[equivalent_to("c/language.c")]
pub fn first_few(count: u8, a: u32, b: u32) -> u32 {
    [0, a, a.wrapping_add(b), a.wrapping_add(b).wrapping_add(100)][usize::from(count & 3)]
}

#[equivalent_to("c/language.c", "first_few")]
pub fn first_few_swapped(count: u8, a: u32, b: u32) -> u32 {
    first_few(count, b, a)
}

#[equivalent_to("c/language.c", requires = bytes.len() <= 4)]
pub fn last_reversed(bytes: &[u8]) -> u8 {
    bytes.first().copied().unwrap_or(0)
}

#[equivalent_to("c/language.c", "last_reversed", requires = bytes.len() <= 4)]
pub fn last_reversed_of_nothing(bytes: &[u8]) -> u8 {
    bytes[0]
}

#[equivalent_to("c/language.c", requires = value != 7)]
#[equivalent_to("c/language.c")]
pub fn hidden(value: u32) -> u32 {
    value.wrapping_add(1)
}

#[equivalent_to("c/language.c")]
pub fn ratio(fast: bool) -> i32 {
    if fast {
        8
    } else {
        3
    }
}

#[equivalent_to("c/language.c", "ratio")]
pub fn ratio_swapped(fast: bool) -> i32 {
    ratio(!fast)
}

#[equivalent_to("c/language.c", requires = b == 3)]
pub fn narrow_product(a: i32, b: i32) -> i32 {
    i16::try_from(i64::from(a) * i64::from(b)).map_or(-1, i32::from)
}

#[equivalent_to("c/language.c", "narrow_product", requires = b == 3)]
pub fn narrow_product_wrapping(a: i32, b: i32) -> i32 {
    i16::try_from(a.wrapping_mul(b)).map_or(-1, i32::from)
}

#[keq::equivalent_to("c/conversions.c")]
pub fn nearest(x: f32) -> i32 {
    let whole = x.round_ties_even();
    if whole < 2_147_483_648.0 {
        whole as i32
    } else {
        i32::MIN
    }
}

#[keq::equivalent_to("c/conversions.c", "nearest")]
pub fn nearest_saturating(x: f32) -> i32 {
    x.round_ties_even() as i32
}
