//! What an optimiser may rely on, although unoptimised code gets through without it.

pub static mut READY: bool = false;

#[keq::equivalent_to("c/promises.c", "load_bit", globals(ready = READY))]
#[keq::equivalent_to("c/promises.c", "load", globals(ready = READY))]
pub fn load(from: &u8) -> i32 {
    unsafe { READY = from & 1 == 1 };
    i32::from(from & 1)
}

fn read_if(item: &i32, is_wanted: bool) -> i32 {
    if is_wanted { *item } else { 0 }
}

#[keq::equivalent_to("c/promises.c")]
pub fn pick(items: &[i32; 4], at: u32) -> i32 {
    read_if(unsafe { &*items.as_ptr().add(at.min(3) as usize) }, at < 4)
}

/// Only `release`, which is read as LLVM IR, makes the reference past the end.
#[keq::equivalent_to("c/promises.c", "pick")]
pub fn pick_past_the_end(items: &[i32; 4], at: u32) -> i32 {
    let last = if cfg!(debug_assertions) { 3 } else { 4 };
    read_if(unsafe { &*items.as_ptr().add(at.min(last) as usize) }, at < 4)
}

#[keq::equivalent_to("c/promises.c", c_flags = ["-O2", "-fwrapv"])]
#[keq::equivalent_to("c/promises.c", c_flags = ["-O2"])]
pub fn wraps(p: &u8, n: usize) -> i32 {
    i32::from((p as *const u8 as usize).checked_add(n).is_none())
}

#[keq::equivalent_to("c/promises.c", requires = k != 0)]
#[keq::equivalent_to("c/promises.c")]
pub fn is_chosen(_p: &i32, k: i32) -> i32 {
    i32::from(k != 0)
}

#[keq::equivalent_to("c/promises.c", "excess")]
#[keq::equivalent_to("c/promises.c", "excess_of_result")]
pub fn excess_of_word(_p: &u32) -> i32 {
    0
}

#[keq::equivalent_to("c/promises.c")]
#[keq::equivalent_to("c/promises.c", "excess_of_result")]
pub fn excess(p: &u8) -> i32 {
    (p as *const u8 as usize & 3) as i32
}

#[keq::equivalent_to("c/promises.c", "looks", c_flags = ["-O2"])]
#[keq::equivalent_to("c/promises.c", "peeks", c_flags = ["-O2"])]
#[keq::equivalent_to("c/promises.c", "copies", c_flags = ["-O2"])]
#[keq::equivalent_to("c/promises.c", "grabs", c_flags = ["-O2"])]
pub fn take(p: &mut i32) -> i32 {
    std::mem::take(p)
}

#[keq::equivalent_to("c/promises.c", requires = p.is_some())]
#[keq::equivalent_to("c/promises.c")]
pub fn has(p: Option<&i32>) -> i32 {
    i32::from(p.is_some())
}

#[keq::equivalent_to("c/promises.c", c_flags = ["-O2"], requires = n <= 16)]
#[keq::equivalent_to("c/promises.c", c_flags = ["-O2"])]
pub fn exceeds(p: &[u8; 16], n: usize) -> i32 {
    i32::from(p.as_ptr().wrapping_add(n) > p.as_ptr_range().end)
}

#[keq::equivalent_to("c/promises.c", c_flags = ["-O2"])]
pub fn total(p: &[u8]) -> u32 {
    p.iter().fold(0, |sum, &it| sum.wrapping_add(it.into()))
}

extern "C" {
    fn reserve(size: i32) -> *mut u8;
}

#[keq::equivalent_to("c/promises.c")]
pub fn reserves(size: i32) -> i32 {
    i32::from(!unsafe { reserve(size) }.is_null())
}

#[keq::equivalent_to("c/promises.c", c_flags = ["-ftrapv"])]
pub fn negated(x: i32) -> i32 {
    x.checked_neg().unwrap()
}

#[keq::equivalent_to("c/promises.c", "negated", c_flags = ["-ftrapv"])]
pub fn negated_wrapping(x: i32) -> i32 {
    x.wrapping_neg()
}
