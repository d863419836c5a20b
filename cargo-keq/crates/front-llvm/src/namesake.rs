//! Functions of the user's that are only declared, and share a name with one of the C library.
//!
//! Old C has its own `log`, `round` or `div`. A model in place of one would hide the call.

use keq_ir::{Math, Number};

use crate::Value;
use crate::api::{Shape, Type};

/// As much of a type as the library's prototypes need.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    Void,
    Number(Number),
    Pointer,
    Other,
}

impl Scalar {
    fn of(ty: Type<'_>) -> Self {
        match ty.shape() {
            Shape::Void => Self::Void,
            Shape::Integer(width) => Self::Number(Number::Integer(width)),
            Shape::Float(width) => Self::Number(Number::Float(width)),
            Shape::Pointer => Self::Pointer,
            _ => Self::Other,
        }
    }
}

/// What a call passes and gets, or what a function takes and gives.
fn prototype(value: Value<'_>) -> (Vec<Scalar>, Scalar) {
    let (passed, result) = match value.callee() {
        Some(_) => (value.arguments(), value.ty()),
        None => (value.parameters(), value.content_type().returned()),
    };
    let passed = passed.into_iter().map(|one| Scalar::of(one.ty()));
    (passed.collect(), Scalar::of(result))
}

/// Whether `symbol` is in `<math.h>` with other types than this call or declaration has.
pub(crate) fn differs_from_math(symbol: &str, mention: Value<'_>) -> bool {
    Math::of(symbol).is_some_and(|function| {
        let (parameters, result) = function.prototype();
        let parameters = parameters.into_iter().map(Scalar::Number).collect();
        (parameters, Scalar::Number(result)) != prototype(mention)
    })
}

/// Whether the call cannot be meant for the library's `definition`. Without a prototype, C takes
/// any result for an `int`.
pub(crate) fn differs_from_definition(call: Value<'_>, definition: Value<'_>) -> bool {
    let ((arguments, expected), (parameters, result)) = (prototype(call), prototype(definition));
    arguments != parameters
        || (expected != result && expected != Scalar::Number(Number::Integer(32)))
}
