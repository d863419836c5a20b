pub mod fused;
pub mod headers;
pub mod optimiser;
pub mod promises;
