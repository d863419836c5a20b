//! Items whose public paths are those of others.

mod one {
    pub struct Engine;
    impl Engine { pub fn stir(x: u32) -> u32 { x ^ 1 } }

    pub fn decode(x: u32) -> u32 { x ^ 1 }

    pub static KEYS: [u32; 2] = [1, 1];

    pub struct Guard<'a>(pub &'a mut u32);
}

mod two {
    pub struct Fast;
    impl Fast { pub fn stir(x: u32) -> u32 { x ^ 2 } }

    pub fn decode(x: u32) -> u32 { x ^ 2 }

    pub struct Flip<'a>(pub &'a mut u32);
    impl Drop for Flip<'_> { fn drop(&mut self) { *self.0 ^= 1 } }
}

// rustc prints both as `engines::decode`.
pub use one::decode as decode_one;
pub use two::decode as decode_two;

pub use one::{Guard as Idle, KEYS as OLD_KEYS};
pub use two::{Fast as Engine, Flip as Guard};

pub static KEYS: [u32; 2] = [2, 2];

pub fn stir_plainly(x: u32) -> u32 { one::Engine::stir(x) }

pub fn fold(x: u32) -> u32 { x ^ 1 }

pub struct Narrow;
impl Narrow { pub fn fold(x: u32) -> u32 { x ^ 2 } }

fn guarded(mut x: u32) -> u32 {
    two::Flip(&mut x);
    x
}

/// No code of this crate's users calls its entries directly.
pub static TABLE: [fn(u32) -> u32; 1] = [guarded];
