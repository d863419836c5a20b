//! Recursion, globals, function pointers, and a callee that is not proven.

#[repr(C)]
pub struct Tree {
    left: *mut Tree,
    right: *mut Tree,
}

#[keq::equivalent_to("calls.c")]
pub unsafe fn size(it: *mut Tree) -> u32 {
    if it.is_null() {
        return 0;
    }
    let left = size((*it).left).wrapping_add(1);
    left.wrapping_add(size((*it).right))
}

#[keq::equivalent_to("calls.c", "size")]
pub unsafe fn size_of_the_left(it: *mut Tree) -> u32 {
    if it.is_null() {
        return 0;
    }
    size_of_the_left((*it).left).wrapping_add(1)
}

#[allow(non_upper_case_globals)]
static mut visits: u32 = 0;

#[keq::equivalent_to("calls.c")]
pub unsafe extern "C" fn visit(count: *mut u32) {
    visits = visits.wrapping_add(1);
    *count = (*count).wrapping_add(visits);
}

#[keq::equivalent_to("calls.c", "visit")]
pub unsafe extern "C" fn visit_uncounted(count: *mut u32) {
    *count = (*count).wrapping_add(visits.wrapping_add(1));
}

type Visitor = Option<unsafe extern "C" fn(*mut u32)>;

#[keq::equivalent_to("calls.c")]
pub unsafe fn install(slot: *mut Visitor) {
    *slot = Some(visit);
}

#[keq::equivalent_to("calls.c", "install")]
pub unsafe fn install_uncounted(slot: *mut Visitor) {
    *slot = Some(visit_uncounted);
}

type Oracle = unsafe extern "C" fn(*mut i32) -> i32;

#[keq::equivalent_to("calls.c")]
pub unsafe fn ask(oracle: Oracle, question: *const i32) -> i32 {
    let mut answer = *question;
    oracle(&mut answer);
    answer
}

#[keq::equivalent_to("calls.c", "ask")]
pub unsafe fn ask_and_ignore(oracle: Oracle, question: *const i32) -> i32 {
    let (mut answer, own) = (*question, *question);
    oracle(&mut answer);
    own
}

/// Wrong from 256 nodes on, which no counterexample has.
#[keq::equivalent_to("calls.c", timeout = 1)]
pub unsafe fn depth(mut it: *mut Tree) -> u32 {
    let mut count = 0u8;
    while !it.is_null() {
        (count, it) = (count.wrapping_add(1), (*it).left);
    }
    count.into()
}

#[keq::equivalent_to("calls.c", timeout = 1)]
pub unsafe fn is_deep(it: *mut Tree) -> bool {
    depth(it) > 1000
}
