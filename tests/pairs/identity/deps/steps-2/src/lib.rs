mod moved {
    pub fn step(x: u32) -> u32 { x ^ 2 }

    pub static KEYS: [u32; 2] = [2, 2];
}

pub use moved::{step, KEYS};

#[derive(Clone, Copy)]
pub enum Mode { Plain = 2, Fast = 1 }
