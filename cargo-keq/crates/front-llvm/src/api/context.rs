//! The loaded library, and the modules that it has parsed.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr::null_mut;

use super::ffi::{Functions, Raw, list, llvm, present};
use super::{Layout, Value};
use crate::Error;

/// A loaded libLLVM, which owns every module that it parses.
pub struct Context {
    pub(super) functions: Functions,
    pub(super) raw: Raw,
}

impl Context {
    /// Loads the library.
    pub fn new(library: &Path) -> Result<Self, Error> {
        let functions = Functions::load(library).map_err(|error| Error::Library {
            path: library.to_owned(),
            cause: std::error::Error::source(&error)
                .map_or_else(|| error.to_string(), ToString::to_string),
        })?;
        // SAFETY: it has no precondition.
        let raw = unsafe { (functions.LLVMContextCreate)() };
        let context = Self { functions, raw };
        // The default handler prints warnings, and ends the process on an error.
        extern "C" fn ignore(_: Raw, _: Raw) {}
        let handler: extern "C" fn(Raw, Raw) = ignore;
        llvm!(
            context,
            LLVMContextSetDiagnosticHandler(raw, handler, null_mut())
        );
        Ok(context)
    }

    pub(super) fn context(&self) -> &Self {
        self
    }

    /// Whether the library is of LLVM `major` or later. Before 16 it cannot tell, and counts as 15.
    pub(crate) fn is_at_least(&self, major: u32) -> bool {
        let mut own = 15;
        if let Some(getter) = self.functions.LLVMGetVersion {
            // SAFETY: it skips null pointers.
            unsafe { getter(&raw mut own, null_mut(), null_mut()) };
        }
        own >= major
    }

    /// Parses bitcode or text. `name` is for messages.
    pub fn parse(&self, name: &str, bytes: &[u8]) -> Result<Module<'_>, Error> {
        let failure = |cause: String| Error::Module {
            name: name.to_owned(),
            cause: cause.trim().to_owned(),
        };
        // With a name, messages give the line and the column.
        let label = CString::new(name).unwrap_or_default();
        let buffer = llvm!(
            self,
            LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                label.as_ptr()
            )
        );
        let (mut raw, mut message) = (null_mut(), null_mut());
        let failed = llvm!(
            self,
            LLVMParseIRInContext(self.raw, buffer, &raw mut raw, &raw mut message)
        );
        if failed != 0 {
            return Err(failure(self.take_text(message)));
        }
        // Bitcode comes from a compiler; text may have been written by hand.
        let is_text = !bytes.starts_with(b"BC\xc0\xde");
        if is_text {
            const RETURN_STATUS: i32 = 2;
            let failed = llvm!(self, LLVMVerifyModule(raw, RETURN_STATUS, &raw mut message));
            let message = self.take_text(message);
            if failed != 0 {
                return Err(failure(message));
            }
        }
        let module = Module { context: self, raw };
        let has_old_layout = match is_text {
            true => states_old_layout(&String::from_utf8_lossy(bytes)),
            false => holds_old_layout(bytes),
        };
        if has_old_layout {
            module.restore_layout();
        }
        if !module.layout().is_little_endian_with_64_bit_pointers() {
            return Err(failure(format!(
                "its target, {}, is not a little-endian one with 64-bit pointers",
                module.target()
            )));
        }
        Ok(module)
    }

    /// Copies and frees a string that LLVM allocated.
    pub(super) fn take_text(&self, text: *mut c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: LLVM's messages end in NUL.
        let copy = unsafe { CStr::from_ptr(text) }.to_string_lossy().into();
        llvm!(self, LLVMDisposeMessage(text));
        copy
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(self, LLVMContextDispose(self.raw));
    }
}

/// A parsed translation unit.
#[derive(Clone, Copy)]
pub struct Module<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Raw,
}

/// A [`Module`] without its borrow, for the owner of its context to keep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ModuleHandle(Raw);

impl ModuleHandle {
    /// `context` must be the one that the module came from.
    pub fn module(self, context: &Context) -> Module<'_> {
        let Self(raw) = self;
        Module { context, raw }
    }
}

/// Whether the text has a data layout that gives `i128` no alignment of its own.
fn states_old_layout(text: &str) -> bool {
    let mut layouts = (text.lines()).filter_map(|line| {
        let mut words = line.split([' ', '\t', '=']).filter(|word| !word.is_empty());
        (words.next()? == "target" && words.next()? == "datalayout").then(|| words.next())?
    });
    layouts
        .next_back()
        .is_some_and(|layout| !layout.contains("i128:"))
}

/// Whether bitcode has the data layout that x86-64 had before LLVM 18. LLVM writes it at any bit,
/// and each character as two groups of six.
fn holds_old_layout(bitcode: &[u8]) -> bool {
    let encode = |text: &[u8; 8]| {
        let groups = |letter: u128| letter >> 5 << 6 | 1 << 5 | letter & 0b1_1111;
        (text.iter().rev()).fold(0, |later, &letter| later << 12 | groups(letter.into()))
    };
    let (old, new) = (encode(b"4:64-f80"), encode(b"i128:128"));
    let found = bitcode.windows(size_of::<u128>()).find_map(|bytes| {
        let bits = u128::from_le_bytes(*bytes.first_chunk()?);
        let mut texts = (0..8).map(|shift| bits >> shift & keq_ir::mask(96));
        texts.find(|&text| text == old || text == new)
    });
    found == Some(old)
}

impl<'c> Module<'c> {
    pub(crate) fn handle(self) -> ModuleHandle {
        ModuleHandle(self.raw)
    }

    fn context(self) -> &'c Context {
        self.context
    }

    /// Its functions, those only declared included.
    pub fn functions(self) -> impl Iterator<Item = Value<'c>> {
        let first = llvm!(self, LLVMGetFirstFunction(self.raw));
        list(first, move |raw| llvm!(self, LLVMGetNextFunction(raw)))
            .map(move |raw| Value::new(self.context, raw))
    }

    /// Its global variables, those only declared included.
    pub fn variables(self) -> impl Iterator<Item = Value<'c>> {
        let first = llvm!(self, LLVMGetFirstGlobal(self.raw));
        list(first, move |raw| llvm!(self, LLVMGetNextGlobal(raw)))
            .map(move |raw| Value::new(self.context, raw))
    }

    /// Its other names for functions and variables.
    pub fn aliases(self) -> impl Iterator<Item = Value<'c>> {
        let first = llvm!(self, LLVMGetFirstGlobalAlias(self.raw));
        list(first, move |raw| llvm!(self, LLVMGetNextGlobalAlias(raw)))
            .map(move |raw| Value::new(self.context, raw))
    }

    /// The function, variable or alias with this symbol.
    pub fn symbol(self, name: &str) -> Option<Value<'c>> {
        let terminated = CString::new(name).ok()?;
        let (text, length) = (terminated.as_ptr(), name.len());
        present(llvm!(self, LLVMGetNamedFunction(self.raw, text)))
            .or_else(|| present(llvm!(self, LLVMGetNamedGlobal(self.raw, text))))
            .or_else(|| present(llvm!(self, LLVMGetNamedGlobalAlias(self.raw, text, length))))
            .or_else(|| present(llvm!(self, LLVMGetNamedGlobalIFunc(self.raw, text, length))))
            .map(|raw| Value::new(self.context, raw))
    }

    /// The target triple.
    pub(crate) fn target(self) -> String {
        let text = llvm!(self, LLVMGetTarget(self.raw));
        // SAFETY: the triple ends in NUL.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }

    /// Before LLVM 18, x86-64 aligned integers of over 64 bits to 8 bytes. A newer library raises
    /// that to 16 as it reads, which moves the fields of structs that hold a long run of bit-fields.
    fn restore_layout(self) {
        if self.target().starts_with("x86_64") {
            let text = llvm!(self, LLVMGetDataLayoutStr(self.raw));
            // SAFETY: the layout ends in NUL.
            let upgraded = unsafe { CStr::from_ptr(text) };
            let written = upgraded.to_string_lossy().replace("-i128:128", "");
            let written = CString::new(written).expect("it was a C string");
            llvm!(self, LLVMSetDataLayout(self.raw, written.as_ptr()));
        }
    }

    pub(crate) fn layout(self) -> Layout<'c> {
        Layout {
            context: self.context,
            raw: llvm!(self, LLVMGetModuleDataLayout(self.raw)),
        }
    }
}
