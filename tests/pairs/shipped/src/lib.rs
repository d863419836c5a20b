pub mod fused;
pub mod headers;
pub mod linking;
pub mod optimiser;
pub mod promises;
