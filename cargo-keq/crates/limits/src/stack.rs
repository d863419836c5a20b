//! Stacks for the code that recurses on syntax, types, terms and calls.

use std::{io, panic, thread};

/// Pages that are never touched cost nothing, but for address space.
const STACK_BYTES: u64 = 1 << 30;
/// Under `ulimit -v`, a stack takes no more than one of so many parts.
const PARTS_OF_ADDRESS_SPACE: u64 = 16;

/// A thread with as large a stack as the process can spare.
pub fn deep_thread() -> thread::Builder {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: the pointer is to a local, which a failure leaves as it is.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    let bytes = STACK_BYTES.min(limit.rlim_cur / PARTS_OF_ADDRESS_SPACE);
    thread::Builder::new().stack_size(bytes as usize)
}

/// Does `work` on a [`deep_thread`], and waits for it.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let ended = deep_thread().spawn_scoped(scope, work)?.join();
        Ok(ended.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
