//! Linking modules by name, and lowering their functions and globals on demand.

use std::cell::RefCell;
use std::hash::Hash;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{
    Definition, Departure, External, FunctionId, Global, GlobalId, Home, Mutability, Program,
    Unsupported, Visibility, plain_name,
};
use rustc_hash::FxHashMap;

use crate::api::{Handle, ModuleHandle};
use crate::{
    Buffer, Callee, Context, Dialect, Error, Linkage, Model, Module, Policy, Source, Value,
    ValueKind, first_unlike, lower, namesake,
};

/// Modules that together make one [`Program`].
pub struct LlvmProgram {
    context: Context,
    pub(crate) policy: Box<dyn Policy>,
    modules: RefCell<Vec<Loaded>>,
    /// The symbols that [`Policy::find_module`] was asked for, and why it failed if it did.
    searched: RefCell<FxHashMap<String, Result<(), String>>>,
    variables: RefCell<VariableNames>,
    functions: RefCell<Table<Definition>>,
    globals: RefCell<Table<Rc<Global>>>,
}

struct Loaded {
    name: String,
    handle: ModuleHandle,
    dialect: Dialect,
    /// Whether it was given to [`LlvmProgram::add`].
    is_given: bool,
}

/// What a symbol in one module refers to. Linking waits until the thing itself is needed.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Reference {
    Internal(Handle),
    Linked(Arc<str>),
}

impl Reference {
    fn to(global: Value<'_>) -> Self {
        match global.linkage() {
            Some(Linkage::Internal) => Self::Internal(global.handle()),
            _ => Self::Linked(global.name().into()),
        }
    }
}

/// Numbers the functions or the globals, and keeps what they were lowered to.
struct Table<T> {
    indices: FxHashMap<Reference, usize>,
    /// The first mention of each, which may be a declaration.
    entries: Vec<(Handle, Option<Result<T, Unsupported>>)>,
}

impl<T: Clone> Table<T> {
    fn new() -> RefCell<Self> {
        RefCell::new(Self {
            indices: FxHashMap::default(),
            entries: Vec::new(),
        })
    }

    fn index(&mut self, global: Value<'_>) -> usize {
        *self
            .indices
            .entry(Reference::to(global))
            .or_insert_with(|| {
                self.entries.push((global.handle(), None));
                self.entries.len() - 1
            })
    }

    /// Lowering numbers further entries, so the table is not borrowed meanwhile.
    fn get(
        table: &RefCell<Self>,
        index: usize,
        lower: impl FnOnce(Handle) -> Result<T, String>,
    ) -> Result<T, Unsupported> {
        let (handle, known) = table.borrow().entries[index].clone();
        known.unwrap_or_else(|| {
            let lowered = lower(handle).map_err(|what| Unsupported(what.into()));
            table.borrow_mut().entries[index].1 = Some(lowered.clone());
            lowered
        })
    }
}

/// The [`Global::name`] of every variable. The first module to use a name keeps it.
#[derive(Default)]
struct VariableNames {
    by_name: FxHashMap<String, Handle>,
    by_reference: FxHashMap<Reference, String>,
}

impl VariableNames {
    fn add(&mut self, variable: Value<'_>) {
        let reference = Reference::to(variable);
        if self.by_reference.contains_key(&reference) {
            return;
        }
        let mut name = demangle(&variable.name());
        if name.is_empty() || self.by_name.contains_key(&name) {
            name = format!("{name}#{}", self.by_name.len());
        }
        self.by_name.insert(name.clone(), variable.handle());
        self.by_reference.insert(reference, name);
    }
}

pub(crate) fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// Whether it is a function, or an alias of one.
pub(crate) fn is_function(value: Value<'_>) -> bool {
    match value.kind() {
        ValueKind::Alias => is_function(without_aliases(value.operands()[0])),
        kind => kind == ValueKind::Function,
    }
}

/// What an alias stands for, unless another file may replace it; any other value itself.
pub(crate) fn without_aliases(mut value: Value<'_>) -> Value<'_> {
    while value.kind() == ValueKind::Alias && !value.is_replaceable()
        || value.opcode() == Some(crate::Opcode::BitCast)
    {
        value = value.operands()[0];
    }
    value
}

impl LlvmProgram {
    /// A program without modules, read through the libLLVM at `library`.
    pub fn new(library: &Path, policy: Box<dyn Policy>) -> Result<Self, Error> {
        Ok(Self {
            context: Context::new(library)?,
            policy,
            modules: RefCell::default(),
            searched: RefCell::default(),
            variables: RefCell::default(),
            functions: Table::new(),
            globals: Table::new(),
        })
    }

    /// Adds a module. Add them all before the first function or global is asked for.
    pub fn add(&self, source: &Source) -> Result<(), Error> {
        self.load(source, true)
    }

    /// Lets the other modules call a function, although its own may keep it to itself.
    pub fn export(&self, symbol: &str) {
        if let Some(function) = self.strongest(symbol, |_, linkage| linkage < Linkage::Declaration)
        {
            function.export();
        }
    }

    /// The function that the module of this name defines as `symbol`, and then each that another
    /// module keeps to itself and that is the same code.
    pub fn copies(&self, module: &str, symbol: &str) -> Vec<FunctionId> {
        let modules = self.modules.borrow();
        let defined = modules.iter().filter_map(|loaded| {
            let function = loaded.handle.module(&self.context).symbol(symbol)?;
            (function.kind() == ValueKind::Function && function.linkage()? < Linkage::Declaration)
                .then_some((loaded.name == module, function))
        });
        let defined = Vec::from_iter(defined);
        drop(modules);
        let Some(&(_, own)) = defined.iter().find(|it| it.0) else {
            return Vec::new();
        };
        let is_internal = |it: Value<'_>| it.linkage() == Some(Linkage::Internal);
        if !is_internal(own) {
            let is_linked = self.definition(own) == Ok(Some(own));
            return Vec::from_iter(is_linked.then(|| self.function_id(own)));
        }
        // Each module has its own `static` variables.
        let judge = |it: Value<'_>, _| {
            (it.kind() == ValueKind::Variable && is_internal(it) && !it.is_constant_variable())
                .then_some(false)
        };
        let others = defined.iter().filter(|it| !it.0 && is_internal(it.1));
        let others = others.filter(|it| first_unlike(vec![(own, it.1)], judge).is_none());
        let all = std::iter::once(own).chain(others.map(|it| it.1));
        all.map(|it| self.function_id(it)).collect()
    }

    fn load(&self, source: &Source, is_given: bool) -> Result<(), Error> {
        let is_loaded = |loaded: &Loaded| loaded.name == source.name;
        if self.modules.borrow().iter().any(is_loaded) {
            return Ok(());
        }
        let module = self.context.parse(&source.name, &source.bytes)?;
        let mut variables = self.variables.borrow_mut();
        module.variables().for_each(|one| variables.add(one));
        self.modules.borrow_mut().push(Loaded {
            name: source.name.clone(),
            handle: module.handle(),
            dialect: source.dialect,
            is_given,
        });
        Ok(())
    }

    pub(crate) fn dialect(&self, module: Module<'_>) -> Dialect {
        let modules = self.modules.borrow();
        let loaded = modules.iter().find(|one| one.handle == module.handle());
        loaded.expect("every module is loaded here").dialect
    }

    /// The mention of `symbol` with the strongest linkage among those that `accept` takes.
    fn strongest(
        &self,
        symbol: &str,
        accept: impl Fn(&Loaded, Linkage) -> bool,
    ) -> Option<Value<'_>> {
        (self.modules.borrow().iter())
            .filter_map(|loaded| {
                let global = loaded.handle.module(&self.context).symbol(symbol)?;
                accept(loaded, global.linkage()?).then_some(global)
            })
            .min_by_key(|global| global.linkage())
    }

    /// `global`, and what the other modules call by its name.
    pub(crate) fn mentions<'p>(&'p self, global: Value<'p>) -> Vec<Value<'p>> {
        let modules = self.modules.borrow();
        let modules = modules.iter().map(|it| it.handle.module(&self.context));
        let namesakes = modules.filter_map(|module| module.symbol(&global.name()));
        (namesakes.filter(|&it| Reference::to(it) == Reference::to(global))).collect()
    }

    /// The definition that `global` links to, after loading a module for it if need be.
    pub(crate) fn definition<'p>(&'p self, global: Value<'p>) -> Result<Option<Value<'p>>, String> {
        match global.linkage() {
            Some(Linkage::Internal) => Ok(Some(global)),
            _ => self.definition_of(&global.name()),
        }
    }

    pub(crate) fn definition_of(&self, symbol: &str) -> Result<Option<Value<'_>>, String> {
        let find = || self.strongest(symbol, |_, linkage| linkage <= Linkage::InlineCopy);
        let found = find();
        let is_replaceable = found.is_some_and(|one| one.is_replaceable() && is_function(one));
        if self.policy.is_outside(symbol, is_replaceable) {
            return Ok(None);
        }
        if found.is_some() {
            return Ok(found);
        }
        let mut searched = self.searched.borrow_mut();
        let outcome = searched.entry(symbol.to_owned()).or_insert_with(|| {
            match self.policy.find_module(symbol)? {
                Some(source) => self.load(&source, false).map_err(|error| error.to_string()),
                None => Ok(()),
            }
        });
        match outcome {
            Ok(()) => Ok(find()),
            Err(cause) => Err(format!("`{}` ({cause})", demangle(symbol))),
        }
    }

    fn with_callee<T>(
        &self,
        function: Value<'_>,
        call: Option<Value<'_>>,
        ask: impl FnOnce(&Callee<'_>) -> T,
    ) -> T {
        let symbol = function.name();
        let is_definition =
            |loaded: &Loaded, linkage| loaded.is_given && linkage <= Linkage::InlineCopy;
        ask(&Callee {
            symbol: &symbol,
            path: &demangle(&symbol),
            is_defined: function.linkage() == Some(Linkage::Internal)
                || self.strongest(&symbol, is_definition).is_some(),
            never_returns: function.never_returns(),
            function,
            call,
        })
    }

    pub(crate) fn model(&self, function: Value<'_>, call: Option<Value<'_>>) -> Option<Model> {
        self.with_callee(function, call, |callee| {
            let model = self.policy.model(callee)?;
            let differs = namesake::differs_from_math(callee.symbol, call.unwrap_or(function));
            Some(if differs {
                Model::Stop(lower::mismatch())
            } else {
                model
            })
        })
    }

    /// The function of this name that a given module defines for all to call.
    pub(crate) fn own_definition(&self, symbol: &str) -> Option<Value<'_>> {
        self.strongest(symbol, |loaded, linkage| {
            loaded.is_given && linkage <= Linkage::Weak
        })
    }

    /// The body of a function that only [`Policy::find_module`] has.
    pub(crate) fn library_definition<'p>(&'p self, function: Value<'p>) -> Option<Value<'p>> {
        if self.with_callee(function, None, |callee| callee.is_defined) {
            return None;
        }
        let definition = without_aliases(self.definition(function).ok()??);
        (definition.kind() == ValueKind::Function).then_some(definition)
    }

    pub(crate) fn buffer_used(&self, function: Value<'_>, call: Value<'_>) -> Option<Buffer> {
        self.with_callee(function, Some(call), |callee| {
            self.policy.buffer_used(callee)
        })
    }

    pub(crate) fn strings_read(&self, function: Value<'_>, call: Value<'_>) -> Vec<usize> {
        self.with_callee(function, Some(call), |callee| {
            self.policy.strings_read(callee)
        })
    }

    fn refusal(&self, function: Value<'_>) -> Option<String> {
        self.with_callee(function, None, |callee| self.policy.refuse_external(callee))
    }

    /// Whether calls to a function without a model are [`Definition::External`] ones.
    pub(crate) fn is_external(&self, function: Value<'_>) -> bool {
        self.refusal(function).is_none() && matches!(self.definition(function), Ok(None))
    }

    /// What is known of a function that [`Self::is_external`].
    pub(crate) fn external(&self, function: Value<'_>) -> External {
        let mut known = self.with_callee(function, None, |callee| self.policy.external(callee));
        let declared = function.never_returns().then_some(Departure::Unknown);
        known.departure = known.departure.or(declared);
        known
    }

    pub(crate) fn function_id(&self, function: Value<'_>) -> FunctionId {
        FunctionId(self.functions.borrow_mut().index(function))
    }

    pub(crate) fn global_id(&self, variable: Value<'_>) -> GlobalId {
        GlobalId(self.globals.borrow_mut().index(variable))
    }

    /// What [`Policy::stand_in`] has for `function`, if a call of the one is a call of the other.
    fn stand_in<'p>(&'p self, function: Value<'p>) -> Option<Value<'p>> {
        // Passes may change what a function takes if they see all of its calls.
        if function.linkage() == Some(Linkage::Internal)
            && self.dialect(function.module()) == Dialect::Optimised
        {
            return None;
        }
        let symbol = self.with_callee(function, None, |callee| self.policy.stand_in(callee))?;
        let passing = |it: Value<'p>| {
            let result = (it.type_attribute(0, "sret")).map(|ty| ty.text());
            (it.content_type().text(), it.convention(), result)
        };
        let stand_in = self.definition_of(&symbol).ok()??;
        (passing(stand_in) == passing(function)).then_some(stand_in)
    }

    fn lower_function(&self, mention: Value<'_>) -> Result<Definition, String> {
        let body = |function| Ok(Definition::Body(Rc::new(function)));
        if let Some(model) = self.model(mention, None) {
            return body(lower::modelled_function(self, mention, &model)?);
        }
        if let Some(stand_in) = self.stand_in(mention) {
            let mut lowered = lower::function(self, stand_in)?;
            lowered.name = demangle(&mention.name());
            lowered.cleanups = lower::cleanups(self, stand_in);
            return body(lowered);
        }
        match self.definition(mention)?.map(without_aliases) {
            Some(function) if function.kind() == ValueKind::Function => {
                let mut lowered = lower::function(self, function)?;
                lowered.cleanups = lower::cleanups(self, function);
                body(lowered)
            }
            Some(_) => Err(format!(
                "a call to `{}`, which is no ordinary function",
                demangle(&mention.name())
            )),
            None => match self.refusal(mention) {
                Some(refusal) => Err(refusal),
                None => Ok(Definition::External(self.external(mention).into())),
            },
        }
    }

    fn lower_global(&self, mention: Value<'_>) -> Result<Rc<Global>, String> {
        let name = self.variables.borrow().by_reference[&Reference::to(mention)].clone();
        let variable = self.definition(mention)?.unwrap_or(mention);
        if variable.kind() != ValueKind::Variable {
            return Err(format!("`{name}`, which is an alias or no variable"));
        }
        let is_defined = variable.initialiser().is_some();
        let visibility = match variable.linkage() {
            _ if !is_defined => Visibility::Imported,
            // No other language's plain `extern` variable is this one.
            Some(Linkage::External | Linkage::Weak)
                if variable.is_thread_local() && variable.path() == variable.name() =>
            {
                Visibility::Leaked
            }
            // No other language can write a mangled symbol.
            Some(Linkage::External | Linkage::Weak) if variable.path() == variable.name() => {
                Visibility::Exported
            }
            _ if variable.is_constant_variable() => Visibility::Private,
            _ => self.policy.visibility(&name, variable),
        };
        let is_final = is_defined && !variable.is_replaceable();
        let mutability = if variable.is_constant_variable() && is_final {
            Mutability::Constant
        } else {
            self.policy.mutability(&name, variable)
        };
        lower::global(self, variable, name, mutability, visibility).map(Rc::new)
    }
}

impl Program for LlvmProgram {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        if self.strongest(symbol, |_, _| true).is_none() {
            self.definition_of(symbol).ok()?;
        }
        // A name that is both internal to one module and linked from another means the linked one.
        let linked = self.strongest(symbol, |_, linkage| linkage != Linkage::Internal);
        let found = without_aliases(linked.or_else(|| self.strongest(symbol, |_, _| true))?);
        is_function(found).then(|| self.function_id(found))
    }

    fn find_linked(&self, symbol: &str) -> Result<Option<FunctionId>, Unsupported> {
        let is_linked = |_: &Loaded, linkage| linkage != Linkage::Internal;
        // A `static` function must not hide the library's.
        _ = self.definition_of(symbol);
        let found = self.find_function(symbol);
        if found.is_some() && self.strongest(symbol, is_linked).is_none() {
            let what = format!("a call to `{symbol}`, which is `static` in its file");
            return Err(Unsupported(what.into()));
        }
        Ok(found)
    }

    fn variables(&self, plain: &str) -> Vec<Home> {
        let mut names = Vec::from_iter(
            self.variables
                .borrow()
                .by_name
                .keys()
                .filter(|it| plain_name(it) == plain)
                .cloned(),
        );
        names.sort();
        let homes = names
            .iter()
            .filter_map(|name| match self.global(self.find_global(name)?) {
                Ok(global) => (global.mutability != Mutability::Constant).then(|| global.home()),
                // No proof can use it.
                Err(_) => None,
            });
        homes.collect()
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        let handle = *self.variables.borrow().by_name.get(name)?;
        Some(self.global_id(handle.value(&self.context)))
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        Table::get(&self.functions, id.0, |handle| {
            self.lower_function(handle.value(&self.context))
        })
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        Table::get(&self.globals, id.0, |handle| {
            self.lower_global(handle.value(&self.context))
        })
    }
}
