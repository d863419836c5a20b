//! Statics and constants as globals.
//!
//! The compiler gives the bytes of statics and literals. Of other constants it gives the code,
//! which we run.

use std::rc::Rc;

use keq_ir::{
    Bytes, Definition, Ending, Function, FunctionId, Global, GlobalId, Image, ImageObject,
    Mutability, Pointer, Program, Step, Stop, Symbol, Target, Visibility, interpret,
};

use crate::items::Instance;
use crate::layout::Layout;
use crate::program::MirProgram;
use crate::syntax::allocation::{self, Allocation, Memory};
use crate::syntax::body::AllocationId;
use crate::syntax::index::{ItemKind, segments};
use crate::syntax::parse_type::Dialect;
use crate::syntax::ty::{CrateId, Origin, Path};
use crate::{Result, lower, refuse, unsupported};

/// The compiler itself gives up on a constant much sooner, unless it is told not to.
const MAX_CONSTANT_STEPS: u64 = 100_000_000;

/// What a [`GlobalId`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GlobalKey {
    Allocation(CrateId, AllocationId),
    Static(Instance),
    /// Object 0 is the constant's value, and the others are locals that it may point to.
    Evaluated(Instance, usize),
    Text(Vec<u8>),
}

fn read_only(name: String, align: u64, contents: Bytes<Symbol>) -> Global {
    Global {
        name,
        span: None,
        align,
        asked_align: None,
        contents,
        mutability: Mutability::Constant,
        visibility: Visibility::Private,
        is_mergeable: true,
        is_sentinel: false,
    }
}

fn retarget<T: Copy>(bytes: &Bytes<T>, symbol: impl Fn(T) -> Symbol) -> Bytes<Symbol> {
    let pointers = bytes.pointers.iter().map(|pointer| Pointer {
        at: pointer.at,
        target: symbol(pointer.target),
        offset: pointer.offset,
    });
    Bytes {
        values: bytes.values.clone(),
        uninitialised: bytes.uninitialised.clone(),
        pointers: pointers.collect(),
    }
}

impl MirProgram {
    /// The global has its id before `make` runs, so it may point to itself.
    fn intern(&self, key: GlobalKey, make: impl FnOnce(GlobalId) -> Result<Global>) -> GlobalId {
        let (number, is_new) = self.globals.borrow_mut().number(key);
        if is_new {
            let global = make(GlobalId(number)).map(Rc::new);
            self.globals.borrow_mut().entries[number].1 = Some(global);
        }
        GlobalId(number)
    }

    pub(crate) fn global_named(&self, name: &str) -> Option<GlobalId> {
        let globals = self.globals.borrow();
        let mut known = globals.entries.iter().map(|(_, global)| global);
        let found = known.position(|global| matches!(global, Some(Ok(it)) if it.name == name));
        found.map(GlobalId)
    }

    /// Read-only data, whose number makes its name unique.
    fn literal(
        &self,
        key: GlobalKey,
        name: &str,
        align: u64,
        contents: impl FnOnce() -> Bytes<Symbol>,
    ) -> GlobalId {
        self.intern(key, |id| {
            Ok(read_only(format!("{name}#{}", id.0), align, contents()))
        })
    }

    pub(crate) fn text(&self, bytes: &[u8]) -> GlobalId {
        let key = GlobalKey::Text(bytes.to_vec());
        self.literal(key, "constant", 1, || Bytes::plain(bytes.to_vec()))
    }

    /// What an allocation in `home`'s MIR is. `user` is the last name of the item that mentions it.
    pub(crate) fn allocation(&self, home: CrateId, id: AllocationId, user: &str) -> Symbol {
        self.read_allocation(home, id, user).unwrap_or_else(|why| {
            Symbol::Global(self.intern(GlobalKey::Allocation(home, id), |_| Err(why)))
        })
    }

    fn read_allocation(&self, home: CrateId, id: AllocationId, user: &str) -> Result<Symbol> {
        let dumped;
        let text = match self.compilation.index(home)?.allocation(id) {
            Some(text) => text,
            None => {
                dumped = self.compilation.dumped_allocation(home, user, id)?;
                &dumped
            }
        };
        let unreadable = || {
            let header = text.lines().next().unwrap_or_default();
            unsupported(format_args!("the constant data `{header}`"))
        };
        let path = |text| {
            Dialect::of(Origin::Mir(home))
                .whole_path(text)
                .ok_or_else(unreadable)
        };
        let contents =
            |memory: &Memory| retarget(&memory.bytes, |to| self.allocation(home, to, user));
        let literal = |name, memory: &Memory| {
            let key = GlobalKey::Allocation(home, id);
            self.literal(key, name, memory.align, || contents(memory))
        };
        Ok(match allocation::read(text).ok_or_else(unreadable)? {
            Allocation::Memory(memory) => Symbol::Global(literal("constant", &memory)),
            Allocation::Static(name, memory) => {
                let path = path(name)?;
                Symbol::Global(match self.compilation.static_item(&path) {
                    Ok(instance) => self.intern(GlobalKey::Static(instance.clone()), |_| {
                        self.static_global(&instance, &path, memory.align, contents(&memory))
                    }),
                    // That crate has only tables.
                    Err(_)
                        if path.first() == "core" && !self.compilation.may_be_users(&path)? =>
                    {
                        literal(name, &memory)
                    }
                    Err(why) => return Err(why),
                })
            }
            Allocation::Function(name) => {
                // A closure becomes a function by way of `FnOnce::call_once`.
                let shim = name.strip_suffix(" - shim");
                let name = shim.filter(|_| name.starts_with("<{")).unwrap_or(name);
                Symbol::Function(self.function_pointer(&path(name)?, None, None))
            }
            Allocation::ExternStatic(name) => {
                return refuse(format_args!("the `extern` static `{name}`"));
            }
        })
    }

    fn static_global(
        &self,
        instance: &Instance,
        path: &Path,
        align: u64,
        contents: Bytes<Symbol>,
    ) -> Result<Global> {
        let compilation = &self.compilation;
        let kind = compilation.index(instance.home)?.kind(instance.item);
        let is_mutable = kind == ItemKind::Static { mutable: true } || {
            let layout = compilation.layout(&compilation.signature(instance)?.result)?;
            if layout.has_cell && layout.is_outline() {
                return refuse(format_args!(
                    "the static `{path}`, whose type has no debug info"
                ));
            }
            layout.has_cell
        };
        let mut name = self.static_name(instance)?;
        if self.global_named(&name).is_some() {
            name = format!("{name}#{}", instance.item);
        }
        Ok(Global {
            span: compilation.item_span(instance),
            mutability: if is_mutable {
                Mutability::Mutable
            } else {
                Mutability::Constant
            },
            // A mangled name has a path.
            visibility: match name.contains("::") {
                true if is_mutable => Visibility::Referenced,
                true => Visibility::Private,
                false => Visibility::Exported,
            },
            is_mergeable: false,
            ..read_only(name, align, contents)
        })
    }

    /// Its symbol, demangled.
    fn static_name(&self, instance: &Instance) -> Result<String> {
        let compilation = &self.compilation;
        let item = compilation.item_name(instance)?;
        let path = format!("{}::{item}", compilation.crate_name(instance.home));
        let names = segments(&path);
        let fits = |other: &str| {
            let others: Vec<&str> = other.split("::").collect();
            others.len() == names.len()
                && names.iter().zip(others).all(|(name, other)| {
                    crate::syntax::ty::plain_name(name) == other
                        || name.starts_with("<impl at ") && other.starts_with("{impl#")
                })
        };
        let mut symbols = compilation
            .debug()?
            .statics
            .iter()
            .filter(|(other, _)| fits(other));
        Ok(match (symbols.next(), symbols.next()) {
            (Some((_, symbol)), None) => format!("{:#}", rustc_demangle::demangle(symbol)),
            _ => path.clone(),
        })
    }

    /// The global that holds a constant's value.
    pub(crate) fn evaluate(&self, constant: &Instance) -> GlobalId {
        self.intern(GlobalKey::Evaluated(constant.clone(), 0), |_| {
            let (function, layouts) = lower::constant(self, constant)?;
            let objects = self.run(function, &layouts)?;
            Ok(self.evaluated(constant, 0, &objects, &layouts))
        })
    }

    fn evaluated(
        &self,
        constant: &Instance,
        object: usize,
        objects: &[Bytes<Target>],
        layouts: &[Rc<Layout>],
    ) -> Global {
        let contents = retarget(&objects[object], |target| match target {
            Target::Symbol(symbol) => symbol,
            Target::Object(other) => {
                let key = GlobalKey::Evaluated(constant.clone(), other);
                Symbol::Global(self.intern(key, |_| {
                    Ok(self.evaluated(constant, other, objects, layouts))
                }))
            }
        });
        let name = self.compilation.item_name(constant).unwrap_or_default();
        let id = self
            .globals
            .borrow_mut()
            .number(GlobalKey::Evaluated(constant.clone(), object))
            .0;
        read_only(format!("{name}#{id}"), layouts[object].align, contents)
    }

    /// Runs an entry whose result is the first of these objects, and whose arguments are the rest.
    fn run(&self, function: Function, layouts: &[Rc<Layout>]) -> Result<Vec<Bytes<Target>>> {
        let object = |layout: &Rc<Layout>| ImageObject {
            bytes: Bytes {
                uninitialised: vec![u8::MAX; layout.size as usize],
                ..Bytes::plain(vec![0; layout.size as usize])
            },
            address_residue: 0,
            global: None,
        };
        let image = Image {
            objects: layouts.iter().map(object).collect(),
            steps: vec![Step {
                entry: String::new(),
                arguments: (1..layouts.len()).collect(),
                result: 0,
            }],
            ..Image::default()
        };
        let program = WithEntry {
            program: self,
            entry: function.into(),
        };
        let execution = interpret(&program, &image, MAX_CONSTANT_STEPS);
        match execution.ending {
            Ending::Returned if execution.objects.len() == layouts.len() => Ok(execution.objects),
            Ending::Stopped(Stop::Unsupported(what), _) => refuse(what),
            _ => refuse(format_args!(
                "the value of the constant `{}`",
                program.entry.name
            )),
        }
    }
}

/// The program, with a constant's code as its only entry.
struct WithEntry<'a> {
    program: &'a MirProgram,
    entry: Rc<Function>,
}

const ENTRY: FunctionId = FunctionId(usize::MAX);

impl Program for WithEntry<'_> {
    fn find_function(&self, _: &str) -> Option<FunctionId> {
        Some(ENTRY)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition> {
        match id {
            ENTRY => Ok(Definition::Body(self.entry.clone())),
            _ => self.program.function(id),
        }
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>> {
        self.program.global(id)
    }
}
