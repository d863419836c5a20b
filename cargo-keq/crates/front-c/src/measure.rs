//! What a function's own code shows of how much memory a pointer parameter leads to.
//!
//! Every use of the pointer must fit a length for that to be shown. One that cannot be followed,
//! such as a call into another file, shows nothing.

use std::collections::HashSet;

use keq_front_llvm::{Opcode, Value};
use keq_ir::{Measure, Side, TypeKind};

use crate::loose::{Footprint, SIZED};
use crate::usage::{calls_one_of, copies};

/// Functions that give the sum or the difference of their arguments, as a sanitizer has it.
const CHECKED_SUMS: &str = "llvm.sadd.with.overflow.* llvm.ssub.with.overflow.*";

/// One for each parameter of `side`, whose code is `function`.
pub(crate) fn of(side: &Side, function: Value<'_>) -> Vec<Measure> {
    let values = Vec::from_iter(side.parameters.iter().map(|parameter| {
        let mut values = function.parameters().into_iter();
        values.find(|value| value.name() == parameter.name)
    }));
    let measure = |(parameter, value): (&keq_ir::Parameter, &Option<Value<'_>>)| {
        let (TypeKind::Pointer(pointer), Some(value)) = (&parameter.ty.kind, *value) else {
            return Measure::default();
        };
        let used = Footprint::of(value);
        let is_fixed = !(used.is_indexed || used.escapes || pointer.target.is_flexible());
        let counts = values.iter().enumerate().filter_map(|(position, count)| {
            let count = count.filter(|it| !it.is_pointer())?;
            Some((position, counted_unit(value, &bounded_by(count))?))
        });
        Measure {
            fixed: is_fixed.then_some(used.bytes),
            counts: counts.collect(),
        }
    };
    side.parameters.iter().zip(&values).map(measure).collect()
}

/// `count`, the variables that are compared with it, and what stays between zero and those.
fn bounded_by(count: Value<'_>) -> HashSet<Value<'_>> {
    let (mut all, mut pending) = (HashSet::from([count]), vec![count]);
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let is_checked_sum = calls_one_of(user, CHECKED_SUMS);
            let operands = match is_checked_sum {
                true => user.arguments(),
                false => user.operands(),
            };
            let fits = |it: &Value<'_>| all.contains(it) || it.as_integer().is_some();
            let by = operands.get(1).and_then(|it| it.as_integer());
            let further = match user.opcode() {
                Some(Opcode::ICmp) => operands.into_iter().flat_map(same_variable).collect(),
                Some(Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::ExtractValue) => {
                    vec![user]
                }
                Some(Opcode::Add | Opcode::Sub) if operands.iter().all(fits) => vec![user],
                Some(Opcode::Call) if is_checked_sum && operands.iter().all(fits) => vec![user],
                Some(Opcode::UDiv | Opcode::SDiv) if by == Some(2) => vec![user],
                Some(Opcode::LShr | Opcode::AShr) if by == Some(1) => vec![user],
                _ => copies(value, user).unwrap_or_default(),
            };
            pending.extend(further.into_iter().filter(|&it| all.insert(it)));
        }
    }
    all
}

/// The loads of the local variable that `value` is read from, perhaps plus a constant.
fn same_variable(value: Value<'_>) -> Vec<Value<'_>> {
    let operands = value.operands();
    match value.opcode() {
        Some(Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::ExtractValue) => {
            same_variable(operands[0])
        }
        _ if (value.opcode() == Some(Opcode::Add) || calls_one_of(value, CHECKED_SUMS))
            && operands[1].as_integer().is_some() =>
        {
            same_variable(operands[0])
        }
        Some(Opcode::Load) => {
            let mut stores = (operands[0].users()).filter(|it| it.opcode() == Some(Opcode::Store));
            let loads = stores.find_map(|store| copies(store.operands()[0], store));
            loads.unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// The size of the elements that `pointer` is moved by, if `bounded` has each amount that is no
/// constant, or if it is moved one element at a time while one of those values counts.
fn counted_unit<'c>(pointer: Value<'c>, bounded: &HashSet<Value<'c>>) -> Option<u64> {
    let (mut units, mut steps) = (HashSet::new(), Vec::new());
    let (mut seen, mut pending) = (HashSet::from([pointer]), vec![pointer]);
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let is_access =
                user.accessed_bytes().is_some() && user.operands().last() == Some(&value);
            let further = if let Some(carriers) = copies(value, user) {
                carriers
            } else if let Some(stride) = user.stride() {
                let is_kept =
                    |it: Value<'c>| copies(user, it).is_some_and(|to| to.contains(&value));
                match stride.count {
                    None if bounded.contains(&user.operands()[1]) => _ = units.insert(stride.bytes),
                    None => return None,
                    Some(count) if user.users().any(is_kept) => steps.push((count, stride.bytes)),
                    Some(_) => {}
                }
                Vec::from_iter((!stride.enters).then_some(user))
            } else if calls_one_of(user, SIZED) {
                let size = user.argument(2)?;
                if size.as_integer().is_none() {
                    units.insert(unit_of_size(size, bounded)?);
                }
                vec![user]
            } else if is_access || matches!(user.opcode()?, Opcode::ICmp | Opcode::PtrToInt) {
                Vec::new()
            } else {
                return None;
            };
            pending.extend(further.into_iter().filter(|&it| seen.insert(it)));
        }
    }
    let is_tested = |it: &Value<'c>| it.users().any(|user| user.opcode() == Some(Opcode::ICmp));
    match (&Vec::from_iter(units)[..], &steps[..]) {
        (&[unit], _) => Some(unit),
        ([], &[(1, unit)]) => bounded.iter().any(is_tested).then_some(unit),
        _ => None,
    }
}

/// What a number of bytes is, as a multiple of one of the `bounded` values.
fn unit_of_size<'c>(size: Value<'c>, bounded: &HashSet<Value<'c>>) -> Option<u64> {
    match (size.opcode(), &size.operands()[..]) {
        _ if bounded.contains(&size) => Some(1),
        (Some(Opcode::Mul), &[a, b]) => [(a, b), (b, a)].iter().find_map(|(count, unit)| {
            let unit = unit.as_integer().filter(|_| bounded.contains(count));
            unit?.try_into().ok()
        }),
        _ => None,
    }
}
