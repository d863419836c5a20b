//! The arguments, the memory and the results of a call to an external function.

use keq_ir::{CallArgument, CallReply, Host, POINTER_BYTES, mask};

use crate::Error;
use crate::callbacks::Callbacks;
use crate::layout::Layout;
use crate::process::{Arguments, Process};

/// No pointer to data is below this.
const LOWEST_ADDRESS: u128 = 4096;

/// A process, as a stub sees it.
pub struct Caller<'a> {
    pub process: &'a mut Process,
    pub layout: &'a Layout,
}

/// A stub is not told which structs are passed on the stack, and takes a register for the address of one.
fn unreadable(_: Error) -> Error {
    Error::Unsupported("a call whose argument cannot be read, such as a struct on the stack".into())
}

impl Host for Caller<'_> {
    type Value = u128;
    type Error = Error;

    fn bits(&self, value: u128) -> u128 {
        value
    }

    fn object(&self, index: usize) -> u128 {
        self.layout.start(index).into()
    }

    fn place(&self, pointer: u128) -> Option<(usize, u64)> {
        let (ranges, address) = (self.layout.ranges(), pointer as u64);
        let within = ranges.iter().position(|one| one.contains(&address));
        let index = within.or_else(|| ranges.iter().position(|one| one.end == address))?;
        Some((index, address - ranges[index].start))
    }

    fn read(&mut self, pointer: u128, length: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = self
            .process
            .read(pointer as u64, length)
            .map_err(unreadable)?;
        self.layout.callbacks.translate(&mut bytes, Callbacks::own);
        Ok(bytes)
    }

    fn follow(&mut self, pointer: u128, at: u64) -> Result<u128, Error> {
        let bytes = (self.process.read(pointer as u64 + at, POINTER_BYTES)).map_err(unreadable)?;
        Ok((bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte)))
    }

    fn write(&mut self, pointer: u128, bytes: &[u8]) -> Result<(), Error> {
        self.process.write(pointer as u64, bytes)
    }
}

/// The values that the reply expects, of which the address of a `callee` is the first. `predicted` is
/// what the interpreter passed.
pub fn values(
    arguments: &Arguments,
    reply: &CallReply,
    predicted: &[CallArgument],
    callbacks: &Callbacks,
    callee: Option<u64>,
) -> Result<Vec<u128>, Error> {
    let passed = arguments.integers.iter().map(|&word| callbacks.own(word));
    let integers = Vec::from_iter(callee.into_iter().chain(passed));
    let (integers, floats) = (&integers[..], &arguments.floats[..]);
    locate(&reply.expected, predicted, integers, floats)
        .or_else(|| locate(&reply.expected, &[], integers, floats))
        .ok_or_else(|| Error::Unsupported("an external call with so many arguments".into()))
}

/// The words that the call returns.
pub fn words(results: &[u128]) -> [u64; 2] {
    match *results {
        [] => [0, 0],
        [only] => [only as u64, (only >> 64) as u64],
        [first, second, ..] => [first as u64, second as u64],
    }
}

/// The arguments' values, taken in order from the two kinds of register.
///
/// A reply does not say which arguments are floats. So this looks for a choice of kinds that gives
/// the `predicted` values, and takes an argument without a prediction for an integer.
fn locate(
    expected: &[(u32, Option<u64>)],
    predicted: &[CallArgument],
    integers: &[u64],
    floats: &[u64],
) -> Option<Vec<u128>> {
    let Some((&(width, length), expected)) = expected.split_first() else {
        return Some(Vec::new());
    };
    let as_integer = (integers.split_at_checked(width.div_ceil(64) as usize))
        .map(|(words, integers)| (words, integers, floats));
    let as_float = (floats.split_at_checked(1))
        .filter(|_| matches!((width, length), (32 | 64, None)) && !predicted.is_empty())
        .map(|(words, floats)| (words, integers, floats));
    (as_integer.into_iter().chain(as_float)).find_map(|(words, integers, floats)| {
        let value = words
            .iter()
            .rfold(0, |high, &word| high << 64 | u128::from(word))
            & mask(width);
        let fits = match predicted.first() {
            Some(&CallArgument::Bits(bits)) => value == bits,
            Some(CallArgument::Memory(..)) => value >= LOWEST_ADDRESS,
            None => true,
        };
        let later = predicted.get(1..).unwrap_or_default();
        let mut values = fits.then(|| locate(expected, later, integers, floats))??;
        values.insert(0, value);
        Some(values)
    })
}
