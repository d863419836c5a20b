//! What is left for others to find: by an exit handler, in padding, behind a number.

extern "C" {
    fn submit(request: *const usize);
}

static mut PENDING: u32 = 0;

#[keq::equivalent_to("c/left.c", globals(pending = PENDING))]
pub unsafe fn enqueue(n: u32) {
    PENDING = PENDING.wrapping_add(1);
    if n > 9 {
        std::process::exit(2);
    }
    PENDING = PENDING.wrapping_add(n);
}

#[keq::equivalent_to("c/left.c", "enqueue", globals(pending = PENDING))]
pub unsafe fn enqueue_at_once(n: u32) {
    if n > 9 {
        std::process::exit(2);
    }
    PENDING = PENDING.wrapping_add(n + 1);
}

#[repr(C)]
pub struct Header {
    pub kind: u8,
    pub size: u32,
}

static mut CURRENT: Header = Header { kind: 0, size: 0 };

#[keq::equivalent_to("c/left.c", globals(current = CURRENT))]
pub unsafe fn reset_header() {
    (&raw mut CURRENT).write_bytes(0, 1);
}

#[keq::equivalent_to("c/left.c", "reset_header", globals(current = CURRENT))]
pub unsafe fn reset_fields() {
    (CURRENT.kind, CURRENT.size) = (0, 0);
}

#[keq::equivalent_to("c/left.c", "ask")]
pub unsafe fn ask_then_read(answer: &mut u32) -> u32 {
    let answer = &raw mut *answer;
    submit(&(answer as usize));
    *answer
}

fn descend(n: u64) -> u32 {
    match n {
        0 => 0,
        0x4000_0000 => std::process::exit(3),
        _ => descend(n - 1).wrapping_mul(3).wrapping_add(1),
    }
}

#[keq::equivalent_to("c/left.c", globals(pending = PENDING))]
pub unsafe fn search(n: u64) -> u32 {
    PENDING = PENDING.wrapping_add(1);
    descend(n)
}

#[keq::equivalent_to("c/left.c", "search", globals(pending = PENDING), timeout = 2)]
pub unsafe fn search_and_count(n: u64) -> u32 {
    let found = descend(n);
    PENDING = PENDING.wrapping_add(1);
    found
}
