//! The arguments, the memory and the results of a call to an external function.

use keq_ir::{CallArgument, CallReply, Host, POINTER_BYTES, mask};

use crate::Error;
use crate::callbacks::Callbacks;
use crate::layout::Layout;
use crate::process::{Arguments, Process};

/// No pointer to data is below this.
const LOWEST_ADDRESS: u128 = 4096;

/// Other processors pass a large struct by its address.
const IS_X86: bool = cfg!(target_arch = "x86_64");
const X86_REGISTERS: usize = 6;

/// A process, as a stub sees it.
pub struct Caller<'a> {
    pub process: &'a mut Process,
    pub layout: &'a Layout,
}

/// A stub is not told which structs an external function is passed on the stack, and takes a register for the address of one.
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
    let passed = arguments.integers.map(|word| callbacks.own(word));
    let (registers, stack) = passed.split_at(if IS_X86 { X86_REGISTERS } else { passed.len() });
    let rest = Rest {
        integers: &Vec::from_iter(callee.iter().chain(registers).copied()),
        floats: &arguments.floats,
        stack,
        address: arguments.stack,
    };
    (locate(reply, 0, predicted, rest).or_else(|| locate(reply, 0, &[], rest)))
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

/// The words that no argument has taken yet.
#[derive(Clone, Copy)]
struct Rest<'a> {
    integers: &'a [u64],
    floats: &'a [u64],
    stack: &'a [u64],
    /// That of the first on the stack.
    address: u64,
}

impl<'a> Rest<'a> {
    fn past_stack(self, bytes: u64) -> Self {
        let stack = self
            .stack
            .get((bytes / POINTER_BYTES) as usize..)
            .unwrap_or_default();
        Self {
            stack,
            address: self.address + bytes,
            ..self
        }
    }

    fn integer(self, words: usize) -> Option<(&'a [u64], Self)> {
        Some(match self.integers.split_at_checked(words) {
            Some((own, integers)) => (own, Self { integers, ..self }),
            None => (
                self.stack.get(..words)?,
                self.past_stack(words as u64 * POINTER_BYTES),
            ),
        })
    }

    fn float(self) -> Option<(&'a [u64], Self)> {
        let (own, floats) = self.floats.split_at_checked(1)?;
        Some((own, Self { floats, ..self }))
    }
}

/// The values of the arguments from `index` on, taken in order from the two kinds of register and the stack.
///
/// A reply does not say which arguments are floats. So this looks for a choice of kinds that gives
/// the `predicted` values, and takes an argument without a prediction for an integer.
fn locate(
    reply: &CallReply,
    index: usize,
    predicted: &[CallArgument],
    rest: Rest,
) -> Option<Vec<u128>> {
    let Some(&(width, length)) = reply.expected.get(index) else {
        return Some(Vec::new());
    };
    let with =
        |value, rest| Some([vec![value], locate(reply, index + 1, predicted, rest)?].concat());
    if let Some(&(_, size, align)) = reply.by_value.iter().find(|it| it.0 == index && IS_X86) {
        let start = rest.address.next_multiple_of(align);
        let end = start + size.next_multiple_of(POINTER_BYTES);
        return with(start.into(), rest.past_stack(end - rest.address));
    }
    let may_be_float = matches!((width, length), (32 | 64, None)) && !predicted.is_empty();
    let ways = [
        rest.integer(width.div_ceil(64) as usize),
        rest.float().filter(|_| may_be_float),
    ];
    ways.into_iter().flatten().find_map(|(words, rest)| {
        let value = words
            .iter()
            .rfold(0, |high, &word| high << 64 | u128::from(word))
            & mask(width);
        let fits = match predicted.get(index) {
            Some(&CallArgument::Bits(bits)) => value == bits,
            Some(CallArgument::Memory(..)) => value >= LOWEST_ADDRESS,
            None => true,
        };
        fits.then(|| with(value, rest))?
    })
}
