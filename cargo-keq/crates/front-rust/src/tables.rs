//! The `static mut`s that nothing can write, which mechanical translations use for every table.
//!
//! rustc gives a static internal linkage only if no other crate's code can name it. If the crate's
//! own code, entries included, neither writes it nor lets its address out, it is a constant.
//! Both routes take this one answer, so that they agree.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use keq_front_llvm::{Context, Linkage, Opcode, Value, ValueKind};
use keq_ir::{Definition, FunctionId, Global, GlobalId, Mutability, Program, Unsupported};

use crate::compile::{Compilation, Flavour};
use crate::{Crate, Error, files, llvm};

/// The [`Global::name`]s of the crate's `static mut`s that are constants.
pub fn find(krate: &Crate) -> Result<Vec<String>, Error> {
    let flavour = Flavour {
        variant: "-tables",
        // As a library, a binary would lose `main` and the writes that it leads to.
        keeps_binary: true,
        root_flags: vec![
            "--emit=llvm-bc",
            "-Ccodegen-units=1",
            "-Zcross-crate-inline-threshold=never",
            // That check computes with an address, which would count as letting it out.
            "-Zmir-enable-passes=-CheckAlignment",
        ],
        ..llvm::flavour()
    };
    let compilation = Compilation::new(krate, flavour)?;
    let root = compilation.graph.root();
    // The names would fit a namesake's statics too, such as those of a binary's own library.
    let namesakes = compilation.graph.named(root.invocation.crate_name());
    if namesakes.count() > 1 || !root.survey(&krate.directory)?.has_static_mut {
        return Ok(Vec::new());
    }
    let key = (compilation.key(), files::tool_version());
    files::cached(&root.note(&krate.directory, "tables"), &key, || {
        compilation.run()?;
        let failed = |cause: keq_front_llvm::Error| Error::Route(cause.to_string());
        let context = Context::new(&llvm::library(krate)?).map_err(failed)?;
        let bitcode = files::read(&compilation.root_file("bc"))?;
        let module = (context.parse(root.invocation.crate_name(), &bitcode)).map_err(failed)?;
        // Statics in different blocks of one function can share a name.
        let mut is_table = BTreeMap::new();
        for variable in module.variables().filter(|one| !one.is_constant_variable()) {
            let name = format!("{:#}", rustc_demangle::demangle(&variable.name()));
            *is_table.entry(name).or_insert(true) &=
                variable.linkage() == Some(Linkage::Internal) && is_only_read(variable);
        }
        is_table.retain(|_, is_table| *is_table);
        Ok(is_table.into_keys().collect())
    })
}

fn is_only_read(variable: Value) -> bool {
    let mut seen = HashSet::from([variable]);
    let mut pending = vec![variable];
    while let Some(address) = pending.pop() {
        for user in address.users() {
            let Some(carriers) = carriers(address, user) else {
                return false;
            };
            pending.extend(carriers.into_iter().filter(|&one| seen.insert(one)));
        }
    }
    true
}

/// The values that may hold `address` because of `user`; `None` if it may write or escape there.
fn carriers<'c>(address: Value<'c>, user: Value<'c>) -> Option<Vec<Value<'c>>> {
    let only_compared = || user.users().all(|u| u.opcode() == Some(Opcode::ICmp));
    match user.opcode()? {
        Opcode::Load | Opcode::ICmp => Some(Vec::new()),
        Opcode::PtrToInt => only_compared().then(Vec::new),
        Opcode::GetElementPtr
        | Opcode::Phi
        | Opcode::Select
        | Opcode::InsertValue
        | Opcode::ExtractValue => Some(vec![user]),
        Opcode::Store if user.operands()[1] != address => loads_of_local(user.operands()[1]),
        Opcode::Ret => {
            let function = user.function().filter(is_private_function)?;
            let is_direct = |call: Value<'c>| {
                (call.callee() == Some(function) && !call.arguments().contains(&function))
                    .then_some(call)
            };
            function.users().map(is_direct).collect()
        }
        Opcode::Call | Opcode::Invoke => {
            let (callee, arguments) = (user.callee()?, user.arguments());
            let name = format!("{:#}", rustc_demangle::demangle(&callee.name()));
            if name.starts_with("llvm.memcpy.") || name.starts_with("llvm.memmove.") {
                return (arguments[0] != address).then(Vec::new);
            }
            if name.ends_with("::precondition_check") && is_standard(&name) {
                return Some(Vec::new());
            }
            let parameters = Some(callee).filter(has_body)?.parameters();
            let passed = arguments
                .iter()
                .zip(&parameters)
                .filter(|(a, _)| **a == address);
            (arguments.len() == parameters.len()).then(|| passed.map(|(_, p)| *p).collect())
        }
        _ => None,
    }
}

/// Whether `path` is a function of `core`, or a method of a raw pointer.
fn is_standard(path: &str) -> bool {
    ["core::", "<*const ", "<*mut "]
        .iter()
        .any(|start| path.starts_with(start))
        && !path.contains(" as ")
}

fn has_body(function: &Value) -> bool {
    function.kind() == ValueKind::Function
        && matches!(
            function.linkage(),
            Some(Linkage::Internal | Linkage::External)
        )
}

fn is_private_function(function: &Value) -> bool {
    function.linkage() == Some(Linkage::Internal)
}

/// The loads from a local variable, if its own address goes nowhere.
fn loads_of_local(local: Value) -> Option<Vec<Value>> {
    (local.opcode()? == Opcode::Alloca).then_some(())?;
    let mut loads = Vec::new();
    for user in local.users() {
        match user.opcode()? {
            Opcode::Load => loads.push(user),
            Opcode::Store if user.operands()[0] != local => {}
            _ if user.callee()?.name().starts_with("llvm.lifetime.") => {}
            _ => return None,
        }
    }
    Some(loads)
}

/// A program in which the globals with these names are constants.
pub struct WithTables {
    pub program: Box<dyn Program>,
    pub tables: Vec<String>,
}

impl Program for WithTables {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        self.program.find_function(symbol)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        self.program.function(id)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        let mut global = self.program.global(id)?;
        if self.tables.contains(&global.name) {
            Rc::make_mut(&mut global).mutability = Mutability::Constant;
        }
        Ok(global)
    }
}
