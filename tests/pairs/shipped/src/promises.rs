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
