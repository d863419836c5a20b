//! The functions of a build, each lowered when it is first asked for.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{Definition, External, FunctionId, Global, GlobalId, Program, Unsupported};
use rustc_hash::FxHashMap;

use crate::compilation::Compilation;
use crate::debug::info::TypeId;
use crate::globals::GlobalKey;
use crate::items::Instance;
use crate::syntax::ty::{CrateId, Path, Segment, Signature, Ty};
use crate::{Build, Ensure, Result, lower, refuse, unsupported};

/// A crate and its dependencies, lowered as paths reach them.
pub struct MirProgram {
    pub(crate) compilation: Compilation,
    pub(crate) is_refused: fn(&str) -> bool,
    functions: RefCell<Table<Callable, Definition>>,
    pub(crate) globals: RefCell<Table<GlobalKey, Rc<Global>>>,
}

/// What a [`FunctionId`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callable {
    Item(Instance),
    /// A closure that captures nothing, as a plain function.
    ClosurePointer(Instance),
    /// Drops the value that its argument points to.
    Drop(TypeId),
    /// It does nothing, and has the cleanups of this item. Few proofs need to know those.
    Cleanups(Instance),
    External(Arc<str>),
    /// `process::exit`.
    Exit,
    /// A function whose address can be taken, but which cannot be called, for this reason.
    Refused(Arc<str>),
}

/// Numbers its keys, and keeps what was made of each.
pub struct Table<K, V> {
    numbers: FxHashMap<K, usize>,
    pub entries: Vec<(K, Option<Result<V>>)>,
}

impl<K: Clone + Eq + Hash, V> Table<K, V> {
    fn new() -> Self {
        Self {
            numbers: FxHashMap::default(),
            entries: Vec::new(),
        }
    }

    /// The key's number, and whether it is new.
    pub fn number(&mut self, key: K) -> (usize, bool) {
        let next = self.entries.len();
        let number = *self.numbers.entry(key.clone()).or_insert(next);
        if number == next {
            self.entries.push((key, None));
        }
        (number, number == next)
    }
}

impl MirProgram {
    /// Indexes the root's MIR.
    pub fn open(build: Build, ensure: Ensure) -> Result<Self> {
        let compilation = Compilation::new(build, ensure);
        compilation.index(CrateId::ROOT)?;
        Ok(Self {
            compilation,
            is_refused: |_| false,
            functions: Table::new().into(),
            globals: Table::new().into(),
        })
    }

    /// Makes the inlined code of some callees unsupported, by their names in MIR.
    pub fn refuse_inlined(&mut self, is_refused: fn(&str) -> bool) {
        self.is_refused = is_refused;
    }

    pub(crate) fn function_id(&self, callable: Callable) -> FunctionId {
        FunctionId(self.functions.borrow_mut().number(callable).0)
    }

    /// What a pointer to the function at `path` leads to. `user` is the item whose code takes it.
    pub(crate) fn function_pointer(
        &self,
        path: &Path,
        signature: Option<&Signature>,
        user: Option<&Instance>,
    ) -> FunctionId {
        let callable = match &path.segments[0] {
            Segment::Impl(closure @ Ty::Closure(..), _) => self
                .compilation
                .closure(closure, None)
                .map(Callable::ClosurePointer),
            _ => self
                .compilation
                .function(path, signature, user)
                .and_then(|found| match found {
                    Some(instance) => Ok(Callable::Item(instance)),
                    None => refuse(format_args!("a call of `{path}` through a pointer")),
                }),
        };
        self.function_id(callable.unwrap_or_else(|Unsupported(why)| Callable::Refused(why)))
    }

    fn define(&self, callable: Callable) -> Result<Definition> {
        let external = |known: External| Ok(Definition::External(known.into()));
        let function = match callable {
            Callable::Item(instance) => lower::function(self, &instance)?,
            Callable::ClosurePointer(instance) => lower::closure_pointer(self, instance)?,
            Callable::Cleanups(instance) => lower::cleanups(self, &instance)?,
            Callable::Drop(ty) => lower::drop_glue(self, ty)?,
            Callable::External(symbol) => return external(External::named(&symbol)),
            Callable::Exit => return external(External::exit("exit")),
            Callable::Refused(why) => return Err(Unsupported(why)),
        };
        // Widths that do not fit mean that we misread a type.
        function.validate().map_err(unsupported)?;
        Ok(Definition::Body(function.into()))
    }
}

impl Program for MirProgram {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        Some(self.function_id(Callable::Item(self.compilation.entry(symbol)?)))
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.global_named(name).or_else(|| {
            for allocation in self.compilation.index(CrateId::ROOT).ok()?.statics() {
                self.allocation(CrateId::ROOT, allocation, "");
            }
            self.global_named(name)
        })
    }

    fn function(&self, id: FunctionId) -> Result<Definition> {
        let (callable, known) = self.functions.borrow().entries[id.0].clone();
        known.unwrap_or_else(|| {
            let definition = self.define(callable);
            self.functions.borrow_mut().entries[id.0].1 = Some(definition.clone());
            definition
        })
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>> {
        let known = self.globals.borrow().entries[id.0].1.clone();
        known.unwrap_or_else(|| refuse("a constant that is needed to compute itself"))
    }
}
