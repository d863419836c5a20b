//! OpenSSL and the `sha2` crate compute the same SHA-256 block function, for every state and block.

/// OpenSSL's function is `static`, and takes a context and a number of blocks. It touches only the
/// eight state words with which the context begins, so those are all that it is given.
#[keq::equivalent_to(
    "openssl/crypto/sha/sha256.c",
    "sha256_block_data_order",
    c_package = "openssl-src",
    c_args = (state, block, 1)
)]
pub fn compress(state: &mut [u32; 8], block: &[u8; 64]) {
    sha2::compress256(state, &[(*block).into()]);
}

/// The same for any number of blocks, which takes a proof by induction.
#[keq::equivalent_to(
    "openssl/crypto/sha/sha256.c",
    "sha256_block_data_order",
    c_package = "openssl-src",
    c_args = (state, blocks, blocks.len())
)]
pub fn compress_all(state: &mut [u32; 8], blocks: &[[u8; 64]]) {
    for block in blocks {
        compress(state, block);
    }
}
