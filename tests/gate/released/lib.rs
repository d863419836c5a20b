use keq::equivalent_to;

unsafe extern "C" {
    fn note(event: u32);
}

#[equivalent_to("legacy.c")]
pub fn noted(x: u32) -> u32 {
    unsafe { note(x) };
    x.wrapping_add(1)
}

#[equivalent_to("legacy.c", len(to = 2, from = 2))]
pub unsafe fn copy_two(to: *mut u8, from: *const u8) {
    unsafe { *to.cast::<[u8; 2]>() = *from.cast::<[u8; 2]>() }
}

#[equivalent_to("legacy.c", "first", len(p = n))]
pub unsafe fn first_raw(p: *const u8, n: usize) -> u8 {
    if n == 0 { 0 } else { unsafe { *p } }
}

pub fn is_text(p: &[u8]) -> bool {
    let mut at = 0;
    while at < p.len() && p[at] < 128 {
        at += 1;
    }
    at == p.len()
}

#[equivalent_to("legacy.c", requires = is_text(p))]
pub fn first(p: &[u8]) -> u8 {
    if p.is_empty() { 0 } else { p[0] }
}

pub struct View<'a> {
    pub bytes: &'a [u8],
}

#[equivalent_to("legacy.c")]
pub fn length(view: &View) -> usize {
    view.bytes.len()
}

#[equivalent_to("legacy.c")]
pub fn doubled(x: i32) -> i32 {
    x * 2
}

#[equivalent_to("legacy.c", "first", requires = p.iter().all(|&byte| byte < 128))]
pub fn first_of_text(p: &[u8]) -> u8 {
    first(p)
}

#[equivalent_to("legacy.c", "doubled", requires = false)]
pub fn open(x: i32) -> i32 {
    x
}
