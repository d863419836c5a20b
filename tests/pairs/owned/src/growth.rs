//! Loops over blocks that grow, and over blocks of different capacities.

#[keq::equivalent_to("c/growth.c")]
pub fn add_even(v: &mut Vec<i32>, from: &[i32]) {
    for &x in from {
        if x % 2 == 0 {
            v.push(x);
        }
    }
}

#[keq::equivalent_to("c/growth.c", "add_even")]
pub fn add_even_up_to_64(v: &mut Vec<i32>, from: &[i32]) {
    for &x in from {
        if x % 2 == 0 && v.len() != 64 {
            v.push(x);
        }
    }
}

#[keq::equivalent_to("c/growth.c", "doubled")]
pub fn doubled_by_push(from: &[i32]) -> Vec<i32> {
    let mut all = Vec::new();
    for &x in from {
        all.push(x.wrapping_mul(2));
    }
    all
}

#[keq::equivalent_to("c/growth.c", "doubled")]
pub fn doubled_by_collect(from: &[i32]) -> Vec<i32> {
    from.iter().map(|x| x.wrapping_mul(2)).collect()
}

#[keq::equivalent_to("c/growth.c", "doubled")]
pub fn doubled_with_a_slip(from: &[i32]) -> Vec<i32> {
    let mut all = Vec::new();
    for &x in from {
        all.push(x.wrapping_mul(2));
        if all.len() == 40 {
            all[3] ^= 1;
        }
    }
    all
}

#[keq::equivalent_to("c/growth.c", out(dst[text.len()]), returns = |r| r.len())]
pub fn copy_digits(text: &[u8]) -> Vec<u8> {
    let mut digits = Vec::new();
    for &byte in text {
        if byte.is_ascii_digit() {
            digits.push(byte);
        }
    }
    digits
}

#[keq::equivalent_to("c/growth.c")]
pub fn pad(v: &mut Vec<i32>, n: u16) {
    v.resize(v.len() + usize::from(n), 0);
}

#[keq::equivalent_to("c/growth.c", "pad")]
pub fn pad_to(v: &mut Vec<i32>, n: u16) {
    v.resize(v.len().max(n.into()), 0);
}

#[keq::equivalent_to("c/growth.c")]
pub fn negate_all(v: &mut Vec<i32>) {
    for x in v {
        *x = x.wrapping_neg();
    }
}

#[keq::equivalent_to("c/growth.c")]
pub fn drop_first(v: &mut Vec<i32>) {
    if !v.is_empty() {
        v.remove(0);
    }
}

pub struct Entry {
    pub at: i64,
    pub id: i32,
    pub kind: u8,
    pub until: i64,
}

#[keq::equivalent_to("c/growth.c")]
pub fn add_entry(v: &mut Vec<Entry>, at: i64, id: i32) {
    v.push(Entry { at, id, kind: 1, until: !at });
}

#[keq::equivalent_to("c/growth.c", "add_entry")]
pub fn add_entry_and_mark_one(v: &mut Vec<Entry>, at: i64, id: i32) {
    add_entry(v, at, id);
    if let Some(index) = v.len().checked_sub(40) {
        v[index].kind = 1;
    }
}

#[keq::equivalent_to("c/growth.c")]
pub fn count_up(v: &mut Vec<i32>, n: u32) {
    if n > 0 {
        count_up(v, n - 1);
        v.push(n as i32);
    }
}

#[keq::equivalent_to("c/growth.c", "count_up", timeout = 8)]
pub fn count_up_with_a_slip(v: &mut Vec<i32>, n: u32) {
    if n > 0 {
        count_up_with_a_slip(v, n - 1);
        v.push(n as i32);
        if v.len() == 40 {
            v[3] ^= 1;
        }
    }
}
