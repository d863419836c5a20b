//! Records and answers a call to an external function.

use keq_ir::{CallArgument, CallReply, mask};

use crate::Error;
use crate::process::{Arguments, Process};

/// No pointer to data is below this.
const LOWEST_ADDRESS: u128 = 4096;

/// Records the call's arguments and makes its writes. `predicted` is what the interpreter passed.
pub fn record(
    process: &mut Process,
    arguments: &Arguments,
    reply: &CallReply,
    predicted: &[CallArgument],
) -> Result<Vec<CallArgument>, Error> {
    let (integers, floats) = (&arguments.integers[..], &arguments.floats[..]);
    let values = locate(&reply.expected, predicted, integers, floats)
        .or_else(|| locate(&reply.expected, &[], integers, floats))
        .ok_or_else(|| Error::Unsupported("an external call with so many arguments".into()))?;
    let mut recorded = Vec::new();
    for (&value, &(_, length)) in values.iter().zip(&reply.expected) {
        recorded.push(match length {
            Some(length) if value != 0 => CallArgument::Memory(process.read(value as u64, length)?),
            _ => CallArgument::Bits(value),
        });
    }
    for (index, bytes) in &reply.writes {
        if let Some(&address) = values.get(*index) {
            process.write(address as u64, bytes)?;
        }
    }
    Ok(recorded)
}

/// The words that the call returns.
pub fn results(reply: &CallReply) -> [u64; 2] {
    match reply.results[..] {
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
            Some(CallArgument::Memory(_)) => value >= LOWEST_ADDRESS,
            None => true,
        };
        let later = predicted.get(1..).unwrap_or_default();
        let mut values = fits.then(|| locate(expected, later, integers, floats))??;
        values.insert(0, value);
        Some(values)
    })
}
