//! This machine's C library, which is the one that both sides run with.

use std::sync::LazyLock;

use libloading::Library;

use crate::{Math, Number, Provider};

/// libm, whose symbols are looked up in libc too.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: this process is linked with it already.
    unsafe { Library::new("libm.so.6") }.ok()
});

/// Whether the C library or its mathematical part exports `symbol`.
pub fn is_in_c_library(symbol: &str) -> bool {
    // SAFETY: the address is not used.
    (LIBRARY.as_ref()).is_some_and(|library| unsafe { library.get::<*const ()>(symbol) }.is_ok())
}

/// What an [`Action::Uninterpreted`](crate::Action::Uninterpreted) gives in a real run, if that is
/// known and no optimiser replaces it. Runs and searches use it, and proofs never do.
pub fn real_value(name: &str, provider: Provider, operands: &[(u128, u32)]) -> Option<u128> {
    match (name, provider.owner, operands) {
        (Provider::IS_REPLACED | Provider::IS_CONSTANT, ..) => Some(0),
        (_, None, _) => Math::of(name)?.evaluate(operands),
        // Our own runtime is Rust's.
        ("cbrt", _, &[(x, 64)]) => Some(f64::from_bits(x as u64).cbrt().to_bits().into()),
        ("cbrtf", _, &[(x, 32)]) => Some(f32::from_bits(x as u32).cbrt().to_bits().into()),
        _ => None,
    }
}

impl Math {
    /// What the C library gives, if it gives a float for a float and at most one more number.
    pub fn evaluate(self, operands: &[(u128, u32)]) -> Option<u128> {
        use Number::{Float, Integer};
        let (library, symbol) = (LIBRARY.as_ref()?, self.symbol());
        let bits = |index: usize| operands[index].0;
        macro_rules! call {
            ($float:ty, $($index:literal: $ty:ty),*) => {{
                // SAFETY: that is the prototype of the function, which touches no memory of ours.
                let function = unsafe { library.get::<extern "C" fn($($ty),*) -> $float>(&symbol) };
                function.ok()?($(<$ty>::from_le_bytes(low_bytes(bits($index)))),*).to_bits().into()
            }};
        }
        let (parameters, Float(_)) = self.prototype() else {
            return None;
        };
        Some(match parameters[..] {
            _ if parameters.len() != operands.len() => return None,
            [Float(32)] => call!(f32, 0: f32),
            [Float(64)] => call!(f64, 0: f64),
            [Float(32), Float(_)] => call!(f32, 0: f32, 1: f32),
            [Float(64), Float(_)] => call!(f64, 0: f64, 1: f64),
            [Float(32), Integer(32)] => call!(f32, 0: f32, 1: i32),
            [Float(64), Integer(32)] => call!(f64, 0: f64, 1: i32),
            [Float(32), Integer(64)] => call!(f32, 0: f32, 1: i64),
            [Float(64), Integer(64)] => call!(f64, 0: f64, 1: i64),
            _ => return None,
        })
    }
}

fn low_bytes<const N: usize>(bits: u128) -> [u8; N] {
    std::array::from_fn(|index| bits.to_le_bytes()[index])
}
