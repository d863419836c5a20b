//! The memory that a call reads in order to print it.

use keq_ir::{Conversion, External, Floats, POINTER_BITS, Precision, conversions};
use keq_terms::Term;

use crate::{Provenance, State, Value, World};

/// What is read through one argument.
#[derive(Clone, Copy, PartialEq)]
pub struct Read {
    /// Its index.
    pub argument: usize,
    /// The number of bytes, if it has a limit.
    pub most: Option<Term>,
    /// Whether a NUL ends it.
    pub is_string: bool,
}

impl World<'_> {
    /// What a call of a function that only prints reads, if that is evident. `size` is that of its data.
    pub(crate) fn reads(
        &self,
        state: &State,
        external: &External,
        values: &[Value],
        floats: Option<Floats>,
        size: Option<Term>,
    ) -> Option<Vec<Read>> {
        let terms = self.terms;
        let mut all = Vec::from_iter(external.data.map(|(argument, factors)| Read {
            argument,
            most: size,
            is_string: factors.is_empty(),
        }));
        let Some(at) = external.format else {
            return Some(all);
        };
        let format = self.constant_string(state, *values.get(at)?)?;
        for (argument, conversion) in (at + 1..).zip(conversions(&format)?) {
            // Floats travel in other registers, so a wrong kind shifts the arguments after it.
            let is_float = floats?.has_argument(argument);
            (argument < values.len() && is_float == (conversion == Conversion::Float))
                .then_some(())?;
            let most = match conversion {
                Conversion::Integer | Conversion::Float => continue,
                Conversion::String(Precision::None) => None,
                Conversion::String(Precision::Fixed(most)) => Some(self.word(most)),
                Conversion::String(Precision::Given) => {
                    let given = Some(values[argument - 1].bits);
                    let given = given.filter(|&it| terms.width(it) >= i32::BITS)?;
                    Some(terms.sign_extend(terms.extract(given, 0, i32::BITS), POINTER_BITS))
                }
            };
            all.push(Read {
                argument,
                most,
                is_string: true,
            });
        }
        Some(all)
    }

    /// The text before the NUL that the pointer leads to, if that is the same on every input.
    fn constant_string(&self, state: &State, pointer: Value) -> Option<String> {
        let Provenance::Object(id) = pointer.provenance else {
            return None;
        };
        let object = state.memory.get(self, id).ok()??;
        let mut text = String::new();
        for offset in self.as_word(pointer.bits)?..self.as_word(object.size)? {
            let byte = object.read(self, self.word(offset), 1);
            match self
                .as_word(byte.bits)
                .filter(|_| byte.uninitialised.is_none())?
            {
                0 => return Some(text),
                code => text.push(char::from(code as u8)),
            }
        }
        None
    }
}
