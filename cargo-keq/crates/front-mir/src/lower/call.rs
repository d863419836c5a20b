//! Calls, and how values are passed.
//!
//! A small value is passed and returned as its chunks, and a `bool` as one bit. A large one is
//! passed as a pointer to a copy, and returned through a pointer that comes first.

use keq_ir::{
    Action, External, Floats, FunctionBuilder, FunctionId, Operand, POINTER_BITS, POINTER_BYTES,
};

use super::Lowering;
use super::value::{Part, Typed, Value, bit_width};
use crate::compilation::Compilation;
use crate::items::Instance;
use crate::program::Callable;
use crate::syntax::body;
use crate::syntax::ty::{Path, Segment, Signature, Ty};
use crate::{Result, refuse, unsupported};

/// The widths in which a value of `ty` is passed, unless it is large.
pub fn widths(compilation: &Compilation, ty: &Ty) -> Result<Option<Vec<u32>>> {
    if *ty == Ty::Bool {
        return Ok(Some(vec![1]));
    }
    let layout = compilation.layout(ty)?;
    let chunks = layout.chunks.as_ref();
    Ok(chunks.map(|chunks| chunks.iter().map(|chunk| bit_width(chunk.size)).collect()))
}

/// Which of the values that [`widths`] gives for a call are whole floats.
pub fn floats<'t>(
    compilation: &Compilation,
    parameters: impl IntoIterator<Item = &'t Ty>,
    result: &Ty,
) -> Result<Floats> {
    let parts = |ty: &Ty| -> Result<_> {
        Ok(widths(compilation, ty)?.map(|all| vec![matches!(ty, Ty::Float(_)); all.len()]))
    };
    let results = parts(result)?;
    let mut arguments = Vec::from_iter(results.is_none().then_some(false));
    for ty in parameters {
        arguments.extend(parts(ty)?.unwrap_or(vec![false]));
    }
    let mut floats = Floats::new(&arguments, &results.unwrap_or_default());
    floats.is_result_bool = *result == Ty::Bool;
    Ok(floats)
}

/// For a call through one of the `Fn` traits, that trait.
fn fn_trait(path: &Path) -> Option<&Path> {
    let [Segment::Impl(_, Some(implemented)), _] = &path.segments[..] else {
        return None;
    };
    let name = implemented.in_standard_library()?;
    matches!(&*name, "ops::Fn" | "ops::FnMut" | "ops::FnOnce").then_some(implemented)
}

/// What a trait object's table holds, in order.
pub enum Word {
    Destructor,
    Size,
    Alignment,
    FirstMethod,
}

pub fn table_word(code: &mut FunctionBuilder, table: Operand, word: Word) -> Operand {
    let address = code.offset_by(table, word as u64 * POINTER_BYTES);
    code.load(address, POINTER_BITS, POINTER_BYTES)
}

impl Lowering<'_> {
    /// The operands that a small value is passed as.
    pub(super) fn passed_parts(&mut self, typed: &Typed) -> Result<Option<Vec<Operand>>> {
        if typed.ty == Ty::Bool {
            return Ok(Some(vec![self.scalar(typed)?]));
        }
        let layout = self.layout(&typed.ty)?;
        Ok(layout.chunks.as_ref().map(|chunks| {
            let parts = chunks
                .iter()
                .map(|chunk| self.bits_at(&typed.value, chunk.offset, chunk.size));
            parts.collect()
        }))
    }

    /// The small value that was passed as these operands.
    pub(super) fn passed_value(&self, ty: &Ty, operands: Vec<Operand>) -> Result<Value> {
        let layout = self.layout(ty)?;
        let parts = layout.chunks.iter().flatten().zip(operands);
        Ok(Value::Parts(
            parts
                .map(|(chunk, bits)| Part {
                    offset: chunk.offset,
                    bits,
                })
                .collect(),
        ))
    }

    pub(super) fn call(
        &mut self,
        callee: &body::Operand,
        arguments: &[body::Operand],
        result: &Ty,
    ) -> Result<Value> {
        let callee = self.operand(callee)?;
        if let Ty::FnItem(_, path) = &callee.ty
            && self.is_precondition_check(path)
        {
            self.precondition(path, arguments)?;
            return Ok(Value::EMPTY);
        }
        let arguments = self.operands(arguments)?;
        self.call_value(callee, arguments, result)
    }

    fn call_value(&mut self, callee: Typed, arguments: Vec<Typed>, result: &Ty) -> Result<Value> {
        match &callee.ty {
            Ty::FnItem(signature, _) | Ty::FnPointer(signature)
                if signature.has_other_convention =>
            {
                refuse("a calling convention that is neither Rust's nor C's")
            }
            Ty::FnItem(signature, _) | Ty::FnPointer(signature)
                if signature.is_variadic
                    && arguments.iter().any(|it| matches!(it.ty, Ty::Float(_))) =>
            {
                refuse("passing a float to a variadic function")
            }
            Ty::FnItem(signature, path) => self.call_item(path, signature, arguments, result),
            Ty::FnPointer(_) => {
                let pointer = self.scalar(&callee)?;
                self.emit_call(pointer, arguments, result)
            }
            other => refuse(format_args!("a call of a `{other}`")),
        }
    }

    fn call_item(
        &mut self,
        path: &Path,
        signature: &Signature,
        arguments: Vec<Typed>,
        result: &Ty,
    ) -> Result<Value> {
        if fn_trait(path).is_some_and(|it| self.program.compilation.is_standard(it)) {
            return self.call_through_trait(arguments, result);
        }
        if let Some(name) = self.standard_name(path)
            && let Some(value) = self.standard_function(&name, path, &arguments, result)?
        {
            return Ok(value);
        }
        // The types at the call have no associated types left in them, unlike the callee's own.
        let used = Signature {
            parameters: arguments
                .iter()
                .map(|argument| argument.ty.clone())
                .collect(),
            result: result.clone(),
            ..*signature
        };
        let compilation = &self.program.compilation;
        match compilation.function(path, Some(&used), Some(self.instance))? {
            Some(instance) => self.call_instance(instance, arguments, result),
            None if signature.is_foreign => self.call_foreign(path.name(), arguments, result),
            None => refuse(format_args!("a call of `{path}` that was not inlined")),
        }
    }

    /// `Fn::call` and its kin, whose arguments are the function and a tuple.
    fn call_through_trait(&mut self, arguments: Vec<Typed>, result: &Ty) -> Result<Value> {
        let malformed = || unsupported("the arguments of a closure");
        let [mut callee, tuple] = <[Typed; 2]>::try_from(arguments).map_err(|_| malformed())?;
        let Ty::Tuple(types) = &tuple.ty else {
            return Err(malformed());
        };
        let layout = self.layout(&tuple.ty)?;
        let mut arguments = Vec::new();
        for (index, ty) in types.iter().enumerate() {
            let inner = self.layout(ty)?;
            let offset = layout
                .field_offset(None, index, &inner)
                .ok_or_else(malformed)?;
            let value = match &tuple.value {
                Value::Parts(parts) => Value::Parts(self.cut(parts, offset, inner.size)),
                Value::Memory(address) => Value::Memory(address.plus(offset)),
            };
            arguments.push(Typed {
                value,
                ty: ty.clone(),
            });
        }
        while callee
            .ty
            .pointee()
            .is_some_and(|ty| !matches!(ty, Ty::Closure(..) | Ty::Dyn))
        {
            let found = self.pointee(&callee)?;
            callee = self.read_found(found)?;
        }
        let closure = callee.ty.pointee().unwrap_or(&callee.ty).clone();
        if closure == Ty::Dyn && callee.ty.pointee().is_some() {
            return self.call_object(&callee, arguments, result);
        } else if !matches!(closure, Ty::Closure(..)) {
            return self.call_value(callee, arguments, result);
        }
        let compilation = &self.program.compilation;
        let instance = compilation.closure(&closure, Some(self.instance))?;
        let mut parameters = compilation.signature(&instance)?.parameters.into_iter();
        let own = parameters.next().ok_or_else(malformed)?;
        if own.pointee().is_some() && callee.ty.pointee().is_none() {
            if compilation.may_need_drop(&closure)? {
                return refuse("dropping a closure after its call");
            }
            let layout = self.layout(&closure)?;
            let copy = self.temporary(&layout);
            self.store(copy, callee.value, &layout);
            callee.value = Value::scalar(copy.base);
        }
        arguments.insert(
            0,
            Typed {
                value: callee.value,
                ty: own,
            },
        );
        self.call_instance(instance, arguments, result)
    }

    /// No trait object is made here, so this one is a caller's closure, whose methods are all one.
    fn call_object(
        &mut self,
        callee: &Typed,
        mut arguments: Vec<Typed>,
        result: &Ty,
    ) -> Result<Value> {
        let [state, table] =
            [0, POINTER_BYTES].map(|at| self.bits_at(&callee.value, at, POINTER_BYTES));
        let method = table_word(&mut self.code, table, Word::FirstMethod);
        let state = Typed {
            value: Value::scalar(state),
            ty: Ty::USIZE,
        };
        arguments.insert(0, state);
        self.emit_call(method, arguments, result)
    }

    pub(super) fn call_instance(
        &mut self,
        instance: Instance,
        arguments: Vec<Typed>,
        result: &Ty,
    ) -> Result<Value> {
        let declared = self.program.compilation.signature(&instance)?;
        let used = arguments
            .iter()
            .map(|argument| &argument.ty)
            .chain([result]);
        let mut agrees = declared.parameters.len() == arguments.len();
        for (used, declared) in used.zip(declared.types()) {
            agrees &= self.layout(used)?.agrees_with(&*self.layout(declared)?);
        }
        if !agrees {
            let name = self.program.compilation.item_name(&instance)?;
            return refuse(format_args!(
                "a call of `{name}` with other types than its own"
            ));
        }
        let id: FunctionId = self.program.function_id(Callable::Item(instance));
        self.emit_call(Operand::Function(id), arguments, result)
    }

    pub(super) fn emit_call(
        &mut self,
        callee: Operand,
        arguments: Vec<Typed>,
        result: &Ty,
    ) -> Result<Value> {
        let widths = widths(&self.program.compilation, result)?;
        let result_layout = self.layout(result)?;
        let returned = widths.is_none().then(|| self.temporary(&result_layout));
        let mut operands = Vec::from_iter(returned.map(|address| address.base));
        let types = arguments.iter().map(|argument| &argument.ty);
        let floats = Some(floats(&self.program.compilation, types, result)?);
        let mut copies = Vec::new();
        for argument in arguments {
            if let Some(parts) = self.passed_parts(&argument)? {
                operands.extend(parts);
                continue;
            }
            let layout = self.layout(&argument.ty)?;
            let copy = self.temporary(&layout);
            if let Operand::Slot(slot, _) = copy.base {
                self.code.push(Action::Redeclare(slot));
                copies.push(slot);
            }
            self.store(copy, argument.value, &layout);
            operands.push(copy.base);
        }
        let results = self
            .code
            .call_with(callee, &operands, &widths.unwrap_or_default(), floats);
        for slot in copies {
            self.code.push(Action::EndLifetime(slot));
        }
        match returned {
            Some(address) => Ok(Value::Memory(address)),
            None => self.passed_value(result, results),
        }
    }

    /// The functions of the standard library that have no MIR to inline, and that we know.
    fn standard_function(
        &mut self,
        name: &str,
        path: &Path,
        arguments: &[Typed],
        result: &Ty,
    ) -> Result<Option<Value>> {
        let generics = path.last().arguments();
        if let Some(name) = name.strip_prefix("intrinsics::") {
            return self.intrinsic(name, generics, arguments, result).map(Some);
        }
        Ok(Some(match (name, arguments) {
            ("ptr::drop_in_place", [pointer]) => {
                self.drop_pointee(pointer)?;
                Value::EMPTY
            }
            ("process::exit", [status]) => {
                let (exit, status) = (
                    self.program.function_id(Callable::Exit),
                    self.scalar(status)?,
                );
                self.code.call(Operand::Function(exit), &[status], &[]);
                self.code.stop(External::exit("exit").stop());
                Value::EMPTY
            }
            // `a..=b` is this call, which is not inlined into constants.
            ("ops::RangeInclusive::new", [start, end]) => {
                let layout = self.layout(result)?;
                let exhausted = Typed {
                    value: Value::scalar(super::FALSE),
                    ty: Ty::Bool,
                };
                let range = self.temporary(&layout);
                for (index, field) in [start, end, &exhausted].into_iter().enumerate() {
                    let inner = self.layout(&field.ty)?;
                    let Some(offset) = layout.field_offset(None, index, &inner) else {
                        return refuse(format_args!("the layout of `{result}`"));
                    };
                    self.store(range.plus(offset), field.value.clone(), &inner);
                }
                Value::Memory(range)
            }
            ("boxed::box_new_uninit", [layout]) => {
                let (size, align) = self.size_and_align(layout)?;
                Value::scalar(self.allocate_box(size, align)?)
            }
            _ => return self.allocator(name, arguments),
        }))
    }

    /// The fields of an `alloc::Layout`.
    fn size_and_align(&mut self, layout: &Typed) -> Result<(Operand, Operand)> {
        let compilation = &self.program.compilation;
        let [id] = compilation.candidates(&layout.ty)?[..] else {
            return refuse(format_args!("`{}`, a type without debug info", layout.ty));
        };
        let mut field = |name| {
            let offset = compilation.debug()?.offset_of(id, &[name])?;
            Ok(self.bits_at(&layout.value, offset, POINTER_BYTES))
        };
        Ok((field("size")?, field("align")?))
    }
}
