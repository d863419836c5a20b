pub fn step(x: u32) -> u32 { x ^ 1 }

pub static KEYS: [u32; 2] = [1, 1];

#[derive(Clone, Copy)]
pub enum Mode { Plain = 1, Fast = 2 }
