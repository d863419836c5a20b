//! The driver's process, and our end of the protocol in `driver.c`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::Error;
use crate::library::Library;

/// How many stubs the driver has.
pub const STUBS: usize = 64;
/// A multiple of every page size.
pub const PAGE: u64 = 1 << 16;

/// The limit is on processor time, so that a busy machine changes no result. This much longer by
/// the clock, a process that uses none is given up on.
const PATIENCE: u32 = 10;
const SANITIZER_OPTIONS: &str = "symbolize=0:detect_leaks=0:detect_odr_violation=0:\
    detect_stack_use_after_return=1:allocator_may_return_null=1:print_summary=1";

#[derive(Clone, Copy)]
enum Request {
    Read,
    Write,
    LookUp,
    Call,
    Resume,
}

/// Where a function's arguments may be.
pub struct Arguments {
    /// The integer registers, then the stack.
    pub integers: [u64; 16],
    pub floats: [u64; 8],
    /// On x86-64, the address of the first on the stack.
    pub stack: u64,
}

/// What running code did next.
pub enum Event {
    Returned(u64),
    /// It called the stub with this index, and waits for [`Process::resume`].
    StubCalled(usize, Box<Arguments>),
    Signalled {
        number: i32,
        code: i32,
        address: u64,
    },
    SanitizerReport(String),
    /// It ran out of time or of stack.
    Exhausted,
}

/// A running driver. Dropping it ends the process.
pub struct Process {
    child: Child,
    channel: UnixStream,
    directory: TempDir,
    /// Where the library is loaded.
    pub base: u64,
    pub stubs: [u64; STUBS],
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only when the process is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Process {
    /// Starts `driver` in a new directory within `parent`, and has it load `library`.
    pub fn start(
        driver: &Path,
        library: &Library,
        parent: &Path,
        time_limit: Duration,
    ) -> Result<Self, Error> {
        let directory = tempfile::tempdir_in(parent).map_err(Error::at(parent))?;
        let spawn = || {
            fs::write(directory.path().join("side.so"), &library.loadable)?;
            let (channel, theirs) = UnixStream::pair()?;
            let patience = time_limit.max(Duration::from_secs(1)) * PATIENCE;
            channel.set_read_timeout(Some(patience))?;
            channel.set_write_timeout(Some(patience))?;
            let mut command = Command::new(driver);
            command
                .args(["./side.so", &time_limit.as_micros().to_string()])
                .current_dir(&directory)
                .envs(["ASAN_OPTIONS", "MSAN_OPTIONS"].map(|name| (name, SANITIZER_OPTIONS)))
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null())
                .stderr(File::create(directory.path().join("stderr"))?);
            // SAFETY: `confine` makes only system calls, which is allowed after a fork.
            unsafe { command.pre_exec(confine) };
            Ok((command.spawn()?, channel))
        };
        let (child, channel) = spawn().map_err(Error::at(driver))?;
        let mut process = Self {
            child,
            channel,
            directory,
            base: 0,
            stubs: [0; STUBS],
        };
        [process.base] = process.receive_words()?;
        process.stubs = process.receive_words()?;
        Ok(process)
    }

    pub fn read(&mut self, address: u64, length: u64) -> Result<Vec<u8>, Error> {
        self.send(Request::Read, &[address, length], &[])?;
        self.receive(length)
    }

    pub fn read_text(&mut self, address: u64, length: u64) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.read(address, length)?).into_owned())
    }

    pub fn read_c_string(&mut self, address: u64) -> Result<String, Error> {
        let length = self.call_by_name("strlen", &[address])?;
        self.read_text(address, length)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.send(Request::Write, &[address, bytes.len() as u64], bytes)
    }

    /// Makes the pages that hold these bytes readable and writable.
    pub fn open(&mut self, address: u64, length: u64) -> Result<(), Error> {
        // SAFETY: `sysconf` has no precondition.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.unsigned_abs();
        let (before, access) = (address % page, (libc::PROT_READ | libc::PROT_WRITE) as u64);
        let arguments = [address - before, length + before, access];
        self.call_by_name("mprotect", &arguments).map(drop)
    }

    /// The start of so many new addresses, a multiple of [`PAGE`], none of which can be accessed.
    pub fn reserve(&mut self, length: u64) -> Result<u64, Error> {
        let flags = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE) as u64;
        let arguments = [0, length + PAGE, libc::PROT_NONE as u64, flags, u64::MAX, 0];
        match self.call_by_name("mmap", &arguments)? {
            u64::MAX => Err(Error::Unsupported(format!("{length} bytes of memory"))),
            start => Ok(start.next_multiple_of(PAGE)),
        }
    }

    /// The address that the dynamic linker gives this symbol.
    pub fn look_up(&mut self, symbol: &str) -> Result<Option<u64>, Error> {
        let name = [symbol.as_bytes(), &[0]].concat();
        self.send(Request::LookUp, &[name.len() as u64], &name)?;
        let [address] = self.receive_words()?;
        Ok((address != 0).then_some(address))
    }

    /// Calls a function of the C library or of a sanitizer.
    pub fn call_by_name(&mut self, symbol: &str, arguments: &[u64]) -> Result<u64, Error> {
        let function = self.look_up(symbol)?;
        match function.map(|at| self.call(at, arguments)).transpose()? {
            Some(Event::Returned(result)) => Ok(result),
            _ => Err(Error::Lost(format!("`{symbol}` failed"))),
        }
    }

    /// Calls a function with up to six integers.
    pub fn call(&mut self, function: u64, arguments: &[u64]) -> Result<Event, Error> {
        self.send(Request::Call, &[&[function], arguments].concat(), &[])?;
        self.event()
    }

    /// Returns from a stub, with these words in both the integer and the float result registers.
    pub fn resume(&mut self, results: [u64; 2]) -> Result<Event, Error> {
        self.send(Request::Resume, &results, &[])?;
        self.event()
    }

    fn event(&mut self) -> Result<Event, Error> {
        Ok(match self.receive_words()? {
            [0] => Event::Returned(self.receive_words::<1>()?[0]),
            [1] => {
                let [index, stack] = self.receive_words()?;
                let (integers, floats) = (self.receive_words()?, self.receive_words()?);
                Event::StubCalled(
                    index as usize,
                    Box::new(Arguments {
                        integers,
                        floats,
                        stack,
                    }),
                )
            }
            [2] => {
                let [number, code, address] = self.receive_words()?;
                Event::Signalled {
                    number: number as i32,
                    code: code as i32,
                    address,
                }
            }
            [3] => {
                let [length] = self.receive_words()?;
                Event::SanitizerReport(String::from_utf8_lossy(&self.receive(length)?).into())
            }
            [4] => Event::Exhausted,
            _ => return Err(Error::Lost("the program damaged the driver".into())),
        })
    }

    fn send(&mut self, request: Request, words: &[u64], payload: &[u8]) -> Result<(), Error> {
        let mut header = [0; 8];
        header[0] = request as u64;
        header[1..][..words.len()].copy_from_slice(words);
        let message = [header.map(u64::to_le_bytes).as_flattened(), payload].concat();
        (self.channel.write_all(&message)).map_err(|error| self.lost(&error))
    }

    fn receive(&mut self, length: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        match (&self.channel).take(length).read_to_end(&mut bytes) {
            Ok(count) if count as u64 == length => Ok(bytes),
            Ok(_) => Err(self.lost(&io::ErrorKind::UnexpectedEof.into())),
            Err(error) => Err(self.lost(&error)),
        }
    }

    fn receive_words<const COUNT: usize>(&mut self) -> Result<[u64; COUNT], Error> {
        let bytes = self.receive(8 * COUNT as u64)?;
        let (words, _) = bytes.as_chunks();
        Ok(std::array::from_fn(|index| {
            u64::from_le_bytes(words[index])
        }))
    }

    fn lost(&mut self, error: &io::Error) -> Error {
        if error.kind() == io::ErrorKind::WouldBlock {
            return Error::Lost("it neither ran nor ended".into());
        }
        _ = self.child.kill();
        let status = self
            .child
            .wait()
            .map_or_else(|error| error.to_string(), |status| status.to_string());
        let printed = fs::read(self.directory.path().join("stderr")).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        Error::Lost(printed.lines().next_back().map_or(status, str::to_owned))
    }
}

/// Prepares the new process. Each step is a convenience, so none is checked.
fn confine() -> io::Result<()> {
    let limit = |bytes| libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    // SAFETY: these calls change only this process's attributes, and the pointers are to locals.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit(1 << 24));
        // Sanitizers reserve terabytes, and older ones fail where the kernel randomises widely.
        for resource in [libc::RLIMIT_AS, libc::RLIMIT_DATA] {
            let mut inherited = limit(0);
            if libc::getrlimit(resource, &mut inherited) == 0 {
                libc::setrlimit(resource, &limit(inherited.rlim_max));
            }
        }
        libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
    }
    Ok(())
}
