//! Gives each callback of an image a stub, whose address takes the place of its own in the process.

use keq_ir::{Callback, Image, POINTER_BYTES};

use crate::Error;
use crate::process::STUBS;

/// The addresses of the callbacks, each with that of its stub.
#[derive(Default)]
pub struct Callbacks(Vec<[u64; 2]>);

/// The stub of the first. The one before it is for panics.
pub const FIRST_STUB: usize = 1;

fn words(bytes: &mut [u8]) -> &mut [[u8; POINTER_BYTES as usize]] {
    bytes.as_chunks_mut().0
}

impl Callbacks {
    pub fn new(image: &Image, stubs: &[u64]) -> Result<Self, Error> {
        let objects = image.objects.iter().filter(|_| image.has_callbacks);
        let all = objects.flat_map(|it| it.bytes.values.as_chunks().0);
        let all = all.map(|&word| u64::from_le_bytes(word));
        let mut own = Vec::from_iter(all.filter(|&it| Callback::is_at(it.into())));
        own.sort_unstable();
        own.dedup();
        if own.len() > STUBS / 2 {
            return Err(Error::Unsupported("so many callbacks".into()));
        }
        let each = own.into_iter().zip(&stubs[FIRST_STUB..]);
        Ok(Self(each.map(|(own, &stub)| [own, stub]).collect()))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The address of the one that has the stub with this number.
    pub fn address(&self, stub: usize) -> Option<u64> {
        Some(self.0.get(stub.checked_sub(FIRST_STUB)?)?[0])
    }

    /// The word as the image has it.
    pub fn own(&self, word: u64) -> u64 {
        self.0
            .iter()
            .find(|it| it[1] == word)
            .map_or(word, |it| it[0])
    }

    /// The word as the process has it.
    pub fn native(&self, word: u64) -> u64 {
        self.0
            .iter()
            .find(|it| it[0] == word)
            .map_or(word, |it| it[1])
    }

    /// Changes each word of an object that is, or stands for, one of them.
    pub fn translate(&self, bytes: &mut [u8], change: fn(&Self, u64) -> u64) {
        for word in words(bytes).iter_mut().filter(|_| !self.0.is_empty()) {
            *word = change(self, u64::from_le_bytes(*word)).to_le_bytes();
        }
    }
}
