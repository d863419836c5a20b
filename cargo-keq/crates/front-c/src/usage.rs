//! What a module does with a value. Each question is answered with no unless every use is known.
//!
//! Unoptimised code keeps each local variable in memory, so a value is followed through the locals
//! whose address is used for nothing but loads and stores, and into and out of `static` functions.

use std::collections::HashSet;

use keq_front_llvm::{Linkage, Opcode, Predicate, Value, ValueKind};

use crate::{is_among, is_system_file, libc};

/// Whether `judge` accepts each use of `start` and of what carries its value. It is asked about the
/// uses that are not plain copies, and answers with the further values to follow.
fn follow<'c>(
    start: Value<'c>,
    judge: impl Fn(Value<'c>, Value<'c>) -> Option<Vec<Value<'c>>>,
) -> bool {
    let mut seen = HashSet::from([start]);
    let mut pending = vec![start];
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let Some(further) = copies(value, user).or_else(|| judge(value, user)) else {
                return false;
            };
            pending.extend(further.into_iter().filter(|&one| seen.insert(one)));
        }
    }
    true
}

/// Where `value` can turn up, if `user` does nothing but pass it on.
pub(crate) fn copies<'c>(value: Value<'c>, user: Value<'c>) -> Option<Vec<Value<'c>>> {
    let operands = user.operands();
    match user.opcode()? {
        Opcode::Phi | Opcode::BitCast => Some(vec![user]),
        Opcode::Select if operands[0] != value => Some(vec![user]),
        Opcode::Store if operands[1] != value => loads_of_local(operands[1]),
        Opcode::Ret => direct_calls(user.function()?),
        Opcode::Call => {
            let callee = user.callee()?;
            let (arguments, parameters) = (user.arguments(), callee.parameters());
            (has_final_body(callee) && arguments.len() == parameters.len()).then(|| {
                (arguments.into_iter().zip(parameters))
                    .filter_map(|(argument, parameter)| (argument == value).then_some(parameter))
                    .collect()
            })
        }
        _ => None,
    }
}

fn has_final_body(function: Value<'_>) -> bool {
    function.kind() == ValueKind::Function
        && matches!(
            function.linkage(),
            Some(Linkage::Internal | Linkage::External)
        )
}

/// Whether `call` is to a library function among `names`, and not to the program's own.
pub(crate) fn calls_one_of(call: Value<'_>, names: &str) -> bool {
    call.callee().is_some_and(|callee| {
        callee.linkage() == Some(Linkage::Declaration) && is_among(names, &callee.name())
    })
}

/// The loads of a local variable, if it is only ever loaded and stored as a whole.
fn loads_of_local(local: Value<'_>) -> Option<Vec<Value<'_>>> {
    let is_marker = |user| calls_one_of(user, "llvm.lifetime.*");
    let mut loads = Vec::new();
    for user in Some(local)
        .filter(|one| one.opcode() == Some(Opcode::Alloca))?
        .users()
    {
        match user.opcode()? {
            Opcode::Load if user.has_type_of_local(local) => loads.push(user),
            Opcode::Store
                if user.operands()[0].has_type_of_local(local) && user.operands()[0] != local => {}
            Opcode::BitCast if user.users().all(is_marker) => {}
            _ if is_marker(user) => {}
            _ => return None,
        }
    }
    Some(loads)
}

/// The calls of a `static` function, if nothing else is done with it.
fn direct_calls(function: Value<'_>) -> Option<Vec<Value<'_>>> {
    let calls: Vec<Value<'_>> = function.users().collect();
    let is_direct =
        |call: &Value<'_>| call.callee() == Some(function) && !call.arguments().contains(&function);
    (function.linkage() == Some(Linkage::Internal) && calls.iter().all(is_direct)).then_some(calls)
}

/// Whether a variable always holds its first value.
pub(crate) fn is_never_written(variable: Value<'_>) -> bool {
    variable.linkage() == Some(Linkage::Internal) && is_only_read(variable)
}

/// Whether code outside the module may get to a variable: by its address, or through a callback.
pub(crate) fn is_lent_out(variable: Value<'_>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([variable]), vec![variable]);
    while let Some(value) = pending.pop() {
        if value.linkage().is_some() && may_escape(value) {
            return true;
        }
        let users = value.users().map(|user| user.function().unwrap_or(user));
        pending.extend(users.filter(|&it| seen.insert(it)));
    }
    false
}

/// Further functions that keep no pointer, and store none that they are given.
const FORGETFUL: &str = "llvm.* __ubsan_handle_* memset explicit_bzero bzero qsort bsearch sprintf \
    snprintf vsprintf vsnprintf sscanf strdup strndup";

/// Whether the address of a variable or a function may come to code that keeps it.
fn may_escape(global: Value<'_>) -> bool {
    // The declarations of the C library and of built-in functions are in no file of the user's.
    let is_library = |callee: Value<'_>| {
        callee.linkage() == Some(Linkage::Declaration)
            && (callee.span()).is_none_or(|span| is_system_file((*span.file).as_ref()))
    };
    !follow(global, |address, user| match user.opcode()? {
        Opcode::Load | Opcode::ICmp => Some(Vec::new()),
        Opcode::Store => (user.operands()[0] != address).then(Vec::new),
        Opcode::AtomicRmw | Opcode::CmpXchg => {
            (!user.operands()[1..].contains(&address)).then(Vec::new)
        }
        Opcode::Call if !user.arguments().contains(&address) => Some(Vec::new()),
        // It may return a pointer into its argument.
        Opcode::Call => {
            let callee = user.callee().filter(|&it| is_library(it))?;
            let lists = [libc::READERS, libc::FINDERS, libc::COPIERS, FORGETFUL];
            let keeps_nothing = lists.iter().any(|names| calls_one_of(user, names))
                || crate::external::library_function(&callee.name()).is_contained;
            keeps_nothing.then(|| Vec::from_iter(user.is_pointer().then_some(user)))
        }
        Opcode::Ret => None,
        _ if is_pointer_difference(user) => Some(Vec::new()),
        _ => Some(vec![user]),
    })
}

/// Whether an address is used for nothing but accesses, so that no pointer to it is ever made.
pub(crate) fn is_only_accessed(address: Value<'_>) -> bool {
    address.users().all(|user| match user.opcode() {
        Some(Opcode::GetElementPtr | Opcode::BitCast) => is_only_accessed(user),
        Some(Opcode::Load) => true,
        Some(Opcode::Store) => user.operands()[0] != address,
        // These return their destination.
        _ if calls_one_of(user, libc::COPIERS) || calls_one_of(user, "memset llvm.memset.*") => {
            user.argument(0) != Some(address) || user.users().next().is_none()
        }
        _ => calls_one_of(user, libc::READERS),
    })
}

/// Whether the module neither writes a variable nor lets its address out.
fn is_only_read(variable: Value<'_>) -> bool {
    // Once the address is in another `static`, whatever is loaded on the way may be that address.
    let is_listed = is_in_initialiser(variable);
    follow(variable, |address, user| match user.opcode() {
        None => {
            let is_private = user.linkage() == Some(Linkage::Internal);
            (is_private || user.kind() == ValueKind::Aggregate).then(|| vec![user])
        }
        Some(Opcode::Load) if is_listed && user.is_pointer() => Some(vec![user]),
        Some(Opcode::Load) => (!is_listed || user.cannot_hold_address()).then(Vec::new),
        Some(Opcode::ICmp) => Some(Vec::new()),
        Some(Opcode::GetElementPtr) => Some(vec![user]),
        Some(Opcode::PtrToInt) => (user.users().all(is_pointer_difference)).then(Vec::new),
        _ if user.callee() == Some(address) => {
            (!user.arguments().contains(&address)).then(Vec::new)
        }
        _ if calls_one_of(user, libc::READERS) => Some(Vec::new()),
        _ if calls_one_of(user, libc::FINDERS) || calls_one_of(user, "llvm.threadlocal.*") => {
            Some(vec![user])
        }
        _ if calls_one_of(user, libc::COPIERS) => {
            (!is_listed && user.argument(0)? != address).then(Vec::new)
        }
        _ => None,
    })
}

fn is_in_initialiser(address: Value<'_>) -> bool {
    address.users().any(|user| match user.kind() {
        ValueKind::Instruction => false,
        ValueKind::Expression => is_in_initialiser(user),
        _ => true,
    })
}

/// clang names the subtraction of two pointers, which C allows only within one object.
fn is_pointer_difference(value: Value<'_>) -> bool {
    value.opcode() == Some(Opcode::Sub) && value.name().starts_with("sub.ptr.sub")
}

/// Whether the result of a call is only ever compared with zero.
pub(crate) fn only_sign_matters(call: Value<'_>) -> bool {
    follow(call, |_, user| {
        if user.opcode()? == Opcode::SExt {
            return Some(vec![user]);
        }
        let is_about_sign = match user.predicate()? {
            Predicate::Equal | Predicate::NotEqual => true,
            Predicate::Less { signed }
            | Predicate::LessOrEqual { signed }
            | Predicate::Greater { signed }
            | Predicate::GreaterOrEqual { signed } => signed,
        };
        let has_zero = user
            .operands()
            .iter()
            .any(|one| one.as_integer() == Some(0));
        (is_about_sign && has_zero).then(Vec::new)
    })
}

/// Whether `function` is one that writes only its own local variables, and calls only its like.
pub(crate) fn has_no_effects(function: Value<'_>) -> bool {
    let function = innermost(function, &[Opcode::BitCast]);
    let is_local = |address| {
        innermost(address, &[Opcode::BitCast, Opcode::GetElementPtr]).opcode()
            == Some(Opcode::Alloca)
    };
    let mut seen = HashSet::from([function]);
    let mut pending = vec![function];
    while let Some(function) = pending.pop() {
        if !has_final_body(function) {
            return false;
        }
        for instruction in function.instructions() {
            let is_harmless = match (instruction.opcode(), instruction.callee()) {
                (Some(Opcode::Store), _) => is_local(instruction.operands()[1]),
                (Some(Opcode::CmpXchg | Opcode::AtomicRmw), _) => false,
                (_, Some(callee)) if has_final_body(callee) => {
                    pending.extend(seen.insert(callee).then_some(callee));
                    true
                }
                (_, Some(_)) if calls_one_of(instruction, libc::COPIERS) => {
                    instruction.argument(0).is_some_and(is_local)
                }
                (_, Some(_)) => [libc::READERS, libc::FINDERS, PURE_INTRINSICS]
                    .iter()
                    .any(|names| calls_one_of(instruction, names)),
                _ => true,
            };
            if !is_harmless {
                return false;
            }
        }
    }
    true
}

const PURE_INTRINSICS: &str = "llvm.lifetime.* llvm.dbg.* llvm.sadd.* llvm.ssub.* llvm.smul.* \
    llvm.abs.* llvm.fabs.* llvm.expect.* llvm.ubsantrap __ubsan_handle_*";

/// What is left of `value` without the operations of these kinds around its first operand.
fn innermost<'c>(mut value: Value<'c>, opcodes: &[Opcode]) -> Value<'c> {
    while value
        .opcode()
        .is_some_and(|opcode| opcodes.contains(&opcode))
    {
        value = value.operands()[0];
    }
    value
}
