//! An external function may use every pointer that it is given, or was earlier.

#[repr(C)]
pub struct Sensor {
    pub id: u32,
    pub reading: u32,
}

extern "C" {
    fn refresh(s: *const Sensor);
    fn inspect(s: *const Sensor);
    fn start(status: *mut u32);
    fn transmit(bytes: *const u8, n: usize);
    fn map(address: usize);
    fn trace(format: *const core::ffi::c_char, ...);
    fn finish();
    fn set_title(title: *const u8);
    fn set_level(level: u8);
}

/// C's declaration says whether the callee may write, whatever Rust's does.
#[keq::equivalent_to("c/kept.c", "refreshed")]
pub unsafe fn stale(s: &Sensor) -> u32 {
    let reading = s.reading;
    refresh(s);
    reading
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn inspected(s: &mut Sensor) -> u32 {
    let reading = s.reading;
    inspect(s);
    reading
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn mapped(word: &mut u32) -> u32 {
    map(&raw mut *word as usize);
    *word
}

#[keq::equivalent_to("c/kept.c", "mapped")]
pub unsafe fn read_before_mapping(word: &mut u32) -> u32 {
    let value = *word;
    map(&raw mut *word as usize);
    value
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn traced(tag: &u8) -> u8 {
    let value = *tag;
    trace(c"%p".as_ptr(), tag as *const u8);
    value
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn request() -> u32 {
    let mut status = 0;
    start(&raw mut status);
    finish();
    status
}

#[keq::equivalent_to("c/kept.c", "request")]
pub unsafe fn unfinished_request() -> u32 {
    let mut status = 0;
    start(&raw mut status);
    let result = status;
    finish();
    result
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn send_tag(tag: u8) -> u8 {
    let message = [tag, 1];
    transmit(message.as_ptr(), 2);
    finish();
    tag
}

#[keq::equivalent_to("c/kept.c", "send_tag")]
pub unsafe fn wiped_too_soon(tag: u8) -> u8 {
    let mut message = [tag, 1];
    transmit(message.as_ptr(), 2);
    (&raw mut message).write_volatile([0, 0]);
    finish();
    tag
}

#[keq::equivalent_to("c/kept.c", "send_tag")]
pub unsafe fn dropped_too_soon(tag: u8) -> u8 {
    transmit(Box::new([tag, 1]).as_ptr(), 2);
    finish();
    tag
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn poll_rounds(n: u32) -> u32 {
    let (mut status, mut sum) = (0, 0u32);
    for _ in 0..n {
        start(&raw mut status);
        finish();
        sum = sum.wrapping_add(status);
    }
    sum
}

/// Induction must remember a pointer that only one far iteration gives away.
#[keq::equivalent_to("c/kept.c", "started_late", timeout = 1)]
pub unsafe fn read_before_finishing(n: u32) -> u32 {
    let mut status = 0;
    for i in 0..n {
        if i == 1_000_000 {
            start(&raw mut status);
        }
    }
    let result = status;
    finish();
    result
}

#[keq::equivalent_to("c/kept.c")]
pub unsafe fn entitle() {
    set_title(c"on".as_ptr().cast());
}

/// C's literal is still there after the call.
#[keq::equivalent_to("c/kept.c", "entitle")]
pub unsafe fn entitle_briefly() {
    let title = *b"on\0";
    set_title(title.as_ptr());
}

/// The callee may count on its argument being extended by its sign.
#[keq::equivalent_to("c/kept.c", requires = x >= 0)]
#[keq::equivalent_to("c/kept.c")]
pub unsafe fn level(x: i8) {
    set_level(x as u8);
}
