//! The `static mut`s that nothing can write, which mechanical translations use for every table.
//!
//! rustc gives a static internal linkage only if no other crate's code can name it. If the crate's
//! own code, entries included, neither writes it nor lets its address out, it is a constant.
//! If its address gets out, but only in shared references, it is one where the C has it as a constant.
//! Both routes take this one answer, so that they agree.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use keq_front_llvm::{Context, Linkage, Node, Opcode, Value, ValueKind};
use keq_ir::{Definition, FunctionId, Global, GlobalId, Mutability, Program, Unsupported};
use serde::{Deserialize, Serialize};

use crate::compile::{Compilation, Flavour};
use crate::{Crate, Error, files, llvm};

/// A crate's `static mut`s, by their [`Global::name`]s.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    pub constant: Vec<String>,
    /// Those that it never assigns, and borrows only as shared.
    pub shared: Vec<String>,
}

pub fn find(krate: &Crate) -> Result<Tables, Error> {
    let flavour = Flavour {
        variant: "-tables",
        // As a library, a binary would lose `main` and the writes that it leads to.
        keeps_binary: true,
        root_flags: vec![
            "--emit=llvm-bc,mir",
            "-Ccodegen-units=1",
            "-Zcross-crate-inline-threshold=never",
            "-Cdebuginfo=2",
            // Those checks compute with an address, which would count as letting it out.
            "-Zmir-enable-passes=-CheckAlignment,-CheckNull",
        ],
        ..llvm::flavour()
    };
    let compilation = Compilation::new(krate, flavour)?;
    let root = compilation.graph.root();
    // The names would fit a namesake's statics too, such as those of a binary's own library.
    let namesakes = compilation.graph.named(root.invocation.crate_name());
    if namesakes.count() > 1 || !root.survey(&krate.directory)?.has_static_mut {
        return Ok(Tables::default());
    }
    let key = (compilation.key(), files::tool_version());
    files::cached(&root.note(&krate.directory, "tables"), &key, || {
        compilation.run()?;
        let failed = |cause: keq_front_llvm::Error| Error::Route(cause.to_string());
        let context = Context::new(&llvm::library(krate)?).map_err(failed)?;
        let bitcode = files::read(&compilation.root_file("bc"))?;
        let module = (context.parse(root.invocation.crate_name(), &bitcode)).map_err(failed)?;
        let mir = files::read(&compilation.root_file("mir"))?;
        let only_shared = keq_front_mir::only_shared_statics(&String::from_utf8_lossy(&mir));
        // Statics in different blocks of one function can share a name.
        let mut kinds = BTreeMap::new();
        for variable in module.variables().filter(|one| !one.is_constant_variable()) {
            let name = format!("{:#}", rustc_demangle::demangle(&variable.name()));
            let is_private = variable.linkage() == Some(Linkage::Internal);
            let is_shared = only_shared.contains(name.rsplit("::").next().unwrap_or_default());
            let [constant, shared] = kinds.entry(name).or_insert([is_private; 2]);
            *constant &= is_private && is_only_read(variable);
            *shared &= is_private && is_shared && is_frozen(variable);
        }
        let [constant, shared] = [0, 1].map(|kind| {
            Vec::from_iter(kinds.iter().filter(|it| it.1[kind]).map(|it| it.0.clone()))
        });
        Ok(Tables { constant, shared })
    })
}

/// Whether the variable's type is known, and holds no cell.
fn is_frozen(variable: Value) -> bool {
    let Some(ty) = variable
        .debug_info()
        .and_then(|it| it.fields().node("type"))
    else {
        return false;
    };
    let (mut pending, mut seen) = (vec![ty], HashSet::new());
    while let Some(node) = pending.pop() {
        let fields = node.fields();
        if fields.get("tag") == Some("DW_TAG_pointer_type") || !seen.insert(node) {
            continue;
        }
        if fields
            .string("name")
            .is_some_and(|it| it.starts_with("UnsafeCell<"))
        {
            return false;
        }
        let parts = fields.node("elements").map(Node::items).unwrap_or_default();
        pending.extend(parts.into_iter().flatten().chain(fields.node("baseType")));
    }
    true
}

/// How many calls are told apart by where they were made.
const CALL_DEPTH: usize = 3;

fn is_only_read(variable: Value) -> bool {
    // Each value comes with the last calls that passed the address on, where it is returned to.
    let mut seen = HashSet::from([(variable, Vec::new())]);
    let mut pending = vec![(variable, Vec::new())];
    while let Some((address, calls)) = pending.pop() {
        for user in address.users() {
            let mut calls = calls.clone();
            let returned_to = (user.opcode() == Some(Opcode::Ret)).then(|| calls.pop());
            let Some(carriers) =
                (returned_to.flatten().map(|call| vec![call])).or_else(|| carriers(address, user))
            else {
                return false;
            };
            if matches!(user.opcode(), Some(Opcode::Call | Opcode::Invoke)) {
                calls.push(user);
                calls.drain(..calls.len().saturating_sub(CALL_DEPTH));
            }
            let next = carriers.into_iter().map(|it| (it, calls.clone()));
            pending.extend(next.filter(|it| seen.insert(it.clone())));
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

fn is_store_to(user: Value, address: Value) -> bool {
    user.opcode() == Some(Opcode::Store) && user.operands()[0] != address
}

/// The loads from a local variable, if its own address goes nowhere.
fn loads_of_local(local: Value) -> Option<Vec<Value>> {
    (local.opcode()? == Opcode::Alloca).then_some(())?;
    let mut loads = Vec::new();
    for user in local.users() {
        match user.opcode()? {
            Opcode::Load => loads.push(user),
            _ if is_store_to(user, local) => {}
            // The second half of a wide pointer, which is kept for a debugger.
            Opcode::GetElementPtr if user.users().all(|it| is_store_to(it, user)) => {}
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
