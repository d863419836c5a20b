//! The oldest edition, without a prelude, and with `keq` under another name.

#![no_implicit_prelude]
#![deny(warnings)]

extern crate prover;

pub struct Unit;

pub trait Scale {
    fn scale(n: u32) -> u32;
}

static mut SEEN: u32 = 0;

pub mod inner {
    use prover::equivalent_to;

    #[equivalent_to("legacy.c", "twice", requires = n < 9, returns = |half| half * 2)]
    pub fn halved(n: u32) -> u32 {
        n
    }

    impl ::Scale for ::Unit {
        #[equivalent_to("legacy.c", "twice")]
        fn scale(n: u32) -> u32 {
            n << 2
        }
    }

    #[equivalent_to("legacy.c", globals(seen = ::SEEN))]
    pub fn see(n: u32) {
        unsafe { ::SEEN |= n }
    }
}
