pub mod fused;
pub mod headers;
