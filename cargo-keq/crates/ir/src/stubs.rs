//! Standing in for external functions, in the interpreter and in a native run alike.

use crate::{CallArgument, CallReply, ExternalCall, Spot, mask};

/// The memory of a run.
pub trait Host {
    /// A number or a pointer.
    type Value: Copy;
    /// Why memory could not be reached.
    type Error;
    /// The value as a number.
    fn bits(&self, value: Self::Value) -> u128;
    /// A pointer to one of the image's objects.
    fn object(&self, index: usize) -> Self::Value;
    /// The object of the image that a pointer leads into, and how far.
    fn place(&self, pointer: Self::Value) -> Option<(usize, u64)>;
    /// The pointer that lies so many bytes further on.
    fn follow(&mut self, pointer: Self::Value, at: u64) -> Result<Self::Value, Self::Error>;
    /// So many bytes there.
    fn read(&mut self, pointer: Self::Value, length: u64) -> Result<Vec<u8>, Self::Error>;
    /// Puts the bytes there.
    fn write(&mut self, pointer: Self::Value, bytes: &[u8]) -> Result<(), Self::Error>;
}

/// Records a run's calls, and gives them their replies.
pub struct Stubs<'a, Value> {
    replies: &'a [CallReply],
    /// The arguments of each call, up to the first that was not expected.
    passed: Vec<Vec<Value>>,
    /// The calls so far.
    pub calls: Vec<ExternalCall>,
}

impl<'a, Value: Copy> Stubs<'a, Value> {
    /// Before the first call.
    pub fn new(replies: &'a [CallReply]) -> Self {
        Self {
            replies,
            passed: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// The reply to the next call, if that is to `name`.
    pub fn reply(&self, name: &str) -> Option<&'a CallReply> {
        let reply = self.replies.get(self.calls.len())?;
        (self.passed.len() == self.calls.len() && reply.name == name).then_some(reply)
    }

    /// Records the next call, makes its writes, and gives its results.
    pub fn answer<H: Host<Value = Value>>(
        &mut self,
        host: &mut H,
        name: &str,
        arguments: &[Value],
    ) -> Result<&'a [u128], H::Error> {
        let reply = (self.reply(name)).filter(|reply| reply.expected.len() == arguments.len());
        let mut call = ExternalCall {
            name: name.to_owned(),
            was_expected: reply.is_some(),
            arguments: Vec::new(),
            watched: Vec::new(),
        };
        if let Some(reply) = reply {
            self.passed.push(arguments.to_vec());
            for (&value, &(width, length)) in arguments.iter().zip(&reply.expected) {
                call.arguments.push(match length {
                    Some(length) if host.bits(value) != 0 => {
                        CallArgument::Memory(host.read(value, length)?, host.place(value))
                    }
                    _ => CallArgument::Bits(host.bits(value) & mask(width)),
                });
            }
            let find = |host: &mut H, earlier: &[Value], spot| match spot {
                Spot::Argument { call, index } => Ok(self.passed[call][index]),
                Spot::Object(index) => Ok(host.object(index)),
                Spot::Behind { watched, at } => host.follow(earlier[watched], at),
            };
            let mut found = Vec::new();
            for &(spot, length) in &reply.watched {
                let pointer = find(host, &found, spot)?;
                call.watched.push(host.read(pointer, length)?);
                found.push(pointer);
            }
            for (spot, bytes) in &reply.writes {
                let pointer = find(host, &found, *spot)?;
                host.write(pointer, bytes)?;
            }
        }
        self.calls.push(call);
        Ok(reply.map_or(&[], |reply| &reply.results))
    }
}
