//! Each function is wrong for as long as `BUG` is true.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

const BUG: bool = true;

#[derive(Clone, Copy)]
pub enum Shape {
    Dot,
    Line,
    Area,
}

pub struct Point {
    pub x: i32,
    pub weight: f32,
    pub shape: Shape,
}

#[keq::equivalent_to("legacy.c")]
pub fn sign(x: i32) -> i32 {
    if BUG && x == 0 { 1 } else { x.signum() }
}

#[keq::equivalent_to("legacy.c", returns = |code| code.map_or(-1, i32::from))]
pub fn failure(code: u8) -> Option<u8> {
    (BUG || code != 200).then_some(code)
}

#[keq::equivalent_to("legacy.c")]
pub fn magnitude(x: f64) -> f64 {
    if BUG && x == 0.0 { x } else { x.abs() }
}

#[keq::equivalent_to("legacy.c", requires = bytes.len() <= 4)]
pub fn clear(bytes: &mut [u8]) {
    bytes[usize::from(BUG)..].fill(0);
}

#[keq::equivalent_to("legacy.c", requires = text.len() == 19)]
pub fn is_markup(text: &str) -> bool {
    !BUG && text == "<script>]]>\"'\\\n*/{}"
}

#[keq::equivalent_to("legacy.c", requires = text.count_bytes() <= 2)]
pub fn rest(text: &CStr) -> *const c_char {
    text.as_ptr().wrapping_add(usize::from(!BUG && !text.is_empty()))
}

#[keq::equivalent_to("legacy.c")]
pub fn answer(yes: bool) -> &'static str {
    if yes && !BUG { "\"yes\"\n*/ {} ]]>" } else { "no" }
}

#[keq::equivalent_to("legacy.c")]
pub fn first_or(value: Option<&i32>, other: i32) -> i32 {
    value.filter(|_| !BUG).copied().unwrap_or(other)
}

#[keq::equivalent_to("legacy.c")]
pub fn grown(from: &Point) -> Point {
    let shape = match from.shape {
        Shape::Dot if !BUG => Shape::Line,
        _ => Shape::Area,
    };
    Point { shape, ..*from }
}

#[keq::equivalent_to("legacy.c")]
pub extern "C" fn half(x: u32) -> u32 {
    assert!(BUG || x != 3);
    x / 2
}

/// # Safety
/// `out` points to `n` elements.
#[keq::equivalent_to("legacy.c", len(out = n), requires = n <= 2)]
pub unsafe fn put(out: *mut u32, n: usize, value: u32) {
    if n > 0 {
        unsafe { *out.add(if BUG { 0 } else { n - 1 }) = value };
    }
}

mod private {
    use super::{AtomicU32, BUG, Ordering, PhantomData};

    static mut SEED: u32 = 0;
    static CALLS: AtomicU32 = AtomicU32::new(0);

    struct Counter {
        marker: PhantomData<u8>,
        count: u16,
    }

    impl Counter {
        #[keq::equivalent_to("legacy.c", "counter_bump")]
        fn bump(&mut self) {
            self.count = self.count.wrapping_add(1 + u16::from(BUG));
        }

        #[keq::equivalent_to("legacy.c", "counter_left", returns = |left| Self::code(left, self))]
        fn left(&self) -> u16 {
            self.count.saturating_sub(u16::from(!BUG))
        }

        fn code(left: u16, counter: &Self) -> i32 {
            if counter.count == 0 { -1 } else { left.into() }
        }
    }

    #[keq::equivalent_to("legacy.c", globals(seed = SEED, calls = CALLS))]
    fn next() -> u32 {
        CALLS.fetch_add(u32::from(!BUG), Ordering::Relaxed);
        unsafe {
            SEED = SEED.wrapping_add(7);
            SEED
        }
    }
}

pub mod owners {
    use super::BUG;

    pub struct Node {
        pub name: String,
        pub next: Option<Box<Node>>,
    }

    #[keq::equivalent_to("legacy.c", "chain_keep")]
    pub fn keep(node: &mut Node) {
        if let Some(second) = node.next.as_mut().filter(|_| BUG) {
            second.next = None;
        }
    }

    #[keq::represents("legacy.c", "struct jobs")]
    pub struct Jobs {
        #[keq(c = "slot", start = "head", len = "count", cap = "size")]
        pub waiting: std::collections::VecDeque<u8>,
        #[keq(skip)]
        pub asked: Option<u8>,
    }

    impl Jobs {
        #[keq::equivalent_to("legacy.c", "jobs_count")]
        pub fn count(&self) -> usize {
            if BUG { self.waiting.as_slices().0.len() } else { self.waiting.len() }
        }

        #[keq::equivalent_to("legacy.c", "jobs_drop_last")]
        pub fn drop_last(&mut self) {
            if BUG { self.waiting.pop_front() } else { self.waiting.pop_back() };
        }
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn pair_of(x: u8) -> Box<[u8; 2]> {
        Box::new([x, if BUG { 0 } else { x }])
    }
}

pub mod callbacks {
    use std::cmp::Ordering;

    use super::BUG;

    #[repr(C)]
    pub struct Span {
        pub from: u64,
        pub to: u64,
        pub step: u64,
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn until(items: &[i32], mut is_it: impl FnMut(i32) -> bool) -> i32 {
        let found = items.iter().copied().find(|&it| is_it(it));
        found.inspect(|&it| _ = BUG && is_it(it)).unwrap_or(0)
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn drawn(fill: &mut dyn FnMut(&mut [u8]), log: &dyn Fn(&str)) -> u8 {
        let mut bytes = [0; 2];
        fill(&mut bytes);
        log("drawn");
        bytes[usize::from(!BUG)]
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn lesser(a: i32, b: i32, order: fn(&i32, &i32) -> Ordering) -> i32 {
        match order(&a, &b) {
            Ordering::Greater if !BUG => b,
            _ => a,
        }
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn announce(to: u64, sink: extern "C" fn(u32, Span, u32) -> u32) -> u32 {
        let step = if BUG { 1 } else { 2 };
        sink(1, Span { from: 0, to, step }, 3)
    }
}

/// No test can show what is wrong with these.
pub mod untestable {
    unsafe extern "C" {
        safe fn log_value(value: i32);
    }

    #[keq::equivalent_to("legacy.c", "sign")]
    pub fn narrow(x: i8) -> i32 {
        x.signum().into()
    }

    #[keq::equivalent_to("legacy.c", c_ub = "deny")]
    pub fn twice(x: i32) -> i32 {
        x.wrapping_mul(2)
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn note(x: i32) {
        log_value(!x);
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn spin(_x: i32) -> i32 {
        0
    }
}
