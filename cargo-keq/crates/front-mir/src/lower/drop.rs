//! Dropping values. The compiler writes no MIR for that, so we derive it from the debug info.

use keq_ir::{Function, FunctionBuilder, Op, Operand, POINTER_BITS, POINTER_BYTES, Terminator};

use super::arithmetic::is_zero;
use super::call::{Word, table_word};
use super::foreign::deallocate;
use super::value::{Typed, bit_width};
use super::{Lowering, word};
use crate::compilation::Compilation;
use crate::debug::info::{DebugType, Kind, Member, TypeId};
use crate::debug::layouts::uses_global_allocator;
use crate::items::{DROP_GLUE, Instance, element_of};
use crate::layout::Shape;
use crate::program::{Callable, MirProgram};
use crate::syntax::body::Place;
use crate::syntax::ty::{PointerKind, Ty};
use crate::{Result, refuse};

impl Lowering<'_> {
    pub(super) fn drop_place(&mut self, place: &Place) -> Result<()> {
        let ty = self.place_type(place)?;
        if self.program.compilation.may_need_drop(&ty)? {
            let value = self.borrow(place, true)?;
            let ty = Ty::Pointer(PointerKind::Mut, ty.into());
            self.drop_pointee(&Typed { value, ty })?;
        }
        Ok(())
    }

    pub(super) fn drop_pointee(&mut self, pointer: &Typed) -> Result<()> {
        let compilation = &self.program.compilation;
        let ty = pointer.ty.pointee().unwrap_or(&Ty::Dyn);
        if !compilation.may_need_drop(ty)? {
            return Ok(());
        }
        match compilation.dropped_as(ty)?.0[..] {
            [id] if !compilation.is_unsized(ty)?
                && compilation
                    .debug_layout(id)?
                    .agrees_with(&*self.layout(ty)?) =>
            {
                let glue = Operand::Function(self.program.function_id(Callable::Drop(id)));
                let pointer = self.scalar(pointer)?;
                self.code.call(glue, &[pointer], &[]);
                Ok(())
            }
            _ => refuse(format_args!("dropping a `{ty}`")),
        }
    }
}

/// An empty function whose cleanups are all the drops in an item's code.
pub fn cleanups(program: &MirProgram, item: &Instance) -> Result<Function> {
    let mut code = FunctionBuilder::new("cleanups");
    code.terminate(Terminator::Return(Vec::new()));
    let mut function = code.finish();
    function.is_library = true;
    for id in program.compilation.dropped_by(item)? {
        let glue = program.function_id(Callable::Drop(id));
        function.cleanups.push(Operand::Function(glue));
    }
    Ok(function)
}

/// The function that drops the value that its argument points to.
pub fn drop_glue(program: &MirProgram, id: TypeId) -> Result<Function> {
    let ty = program.compilation.debug()?.get(id)?;
    let mut code = FunctionBuilder::new(format!("{DROP_GLUE}::<{}>", ty.name));
    code.function_mut().is_library = true;
    let value = code.parameter(POINTER_BITS, None).into();
    let mut glue = Glue {
        program,
        compilation: &program.compilation,
        code,
    };
    glue.value(value, id, ty)?;
    glue.code.terminate(Terminator::Return(Vec::new()));
    Ok(glue.code.finish())
}

/// Whether a `Box` with this name holds a trait object itself.
fn is_object(name: &str) -> bool {
    (name.strip_prefix("alloc::boxed::Box<"))
        .is_some_and(|it| it.trim_start_matches('(').starts_with("dyn "))
}

fn unless_zero(
    code: &mut FunctionBuilder,
    value: Operand,
    then: impl FnOnce(&mut FunctionBuilder),
) {
    let (other, done) = (code.block(), code.block());
    let is_none = is_zero(code, value);
    code.branch(is_none, done, other);
    code.switch_to(other);
    then(code);
    code.jump(done);
    code.switch_to(done);
}

struct Glue<'a> {
    program: &'a MirProgram,
    compilation: &'a Compilation,
    code: FunctionBuilder,
}

impl Glue<'_> {
    fn value(&mut self, value: Operand, id: TypeId, ty: &DebugType) -> Result<()> {
        if let Kind::Array(element, count) = ty.kind {
            return self.elements(value, element, word(count));
        }
        if self.collection(value, id, ty)? {
            return Ok(());
        }
        if let Some(destructor) = self.compilation.destructor(id)? {
            let callee = Operand::Function(self.program.function_id(Callable::Item(destructor)));
            self.code.call(callee, &[value], &[]);
        }
        match &ty.kind {
            Kind::Struct(members) => self.members(value, members),
            Kind::Enum { .. } => self.active_variant(value, id, ty),
            _ => Ok(()),
        }
    }

    fn part(&mut self, pointer: Operand, id: TypeId) -> Result<()> {
        if self.compilation.needs_drop(id)? {
            let callee = Operand::Function(self.program.function_id(Callable::Drop(id)));
            self.code.call(callee, &[pointer], &[]);
        }
        Ok(())
    }

    fn members(&mut self, value: Operand, members: &[Member]) -> Result<()> {
        members.iter().try_for_each(|member| {
            let pointer = self.code.offset_by(value, member.offset);
            self.part(pointer, member.ty)
        })
    }

    fn active_variant(&mut self, value: Operand, id: TypeId, ty: &DebugType) -> Result<()> {
        let layout = self.compilation.debug_layout(id)?;
        let (Kind::Enum { variants, .. }, Shape::Enum(tag, placed)) = (&ty.kind, &layout.shape)
        else {
            return Ok(());
        };
        let bits = tag.map_or(word(0), |tag| self.word_at(value, tag.offset, tag.size));
        let (start, done) = (self.code.current_block(), self.code.block());
        let (mut cases, mut otherwise) = (Vec::new(), done);
        for (variant, placed) in variants
            .iter()
            .zip(placed)
            .filter(|(_, it)| it.is_inhabited())
        {
            let block = self.code.block();
            self.code.switch_to(block);
            self.members(value, self.compilation.debug()?.variant_members(variant)?)?;
            self.code.jump(done);
            match placed.tag {
                Some(tag) => cases.push((tag, block)),
                None => otherwise = block,
            }
        }
        self.code.switch_to(start);
        self.code.terminate(Terminator::Switch {
            value: bits,
            cases,
            otherwise,
        });
        self.code.switch_to(done);
        Ok(())
    }

    fn word_at(&mut self, value: Operand, offset: u64, size: u64) -> Operand {
        let pointer = self.code.offset_by(value, offset);
        self.code.load(pointer, bit_width(size), 1)
    }

    fn elements(&mut self, start: Operand, element: TypeId, count: Operand) -> Result<()> {
        if !self.compilation.needs_drop(element)? {
            return Ok(());
        }
        let stride = word(self.compilation.debug_layout(element)?.size);
        let index = self.code.register(POINTER_BITS);
        let [head, next, done] = [(); 3].map(|()| self.code.block());
        self.code.copy(index, word(0));
        self.code.jump(head);
        self.code.switch_to(head);
        let is_within = self.code.compute(Op::UnsignedLess, &[index.into(), count]);
        self.code.branch(is_within, next, done);
        self.code.switch_to(next);
        let bytes = self.code.compute(Op::Mul, &[index.into(), stride]);
        let pointer = self.code.offset(start, bytes, false);
        self.part(pointer, element)?;
        let following = self.code.compute(Op::Add, &[index.into(), word(1)]);
        self.code.copy(index, following);
        self.code.jump(head);
        self.code.switch_to(done);
        Ok(())
    }

    /// Frees the memory of `count` elements, of which there is none if they take no space.
    fn release(&mut self, start: Operand, element: TypeId, count: Operand) -> Result<()> {
        let layout = self.compilation.debug_layout(element)?;
        let code = &mut self.code;
        let size = code.compute(Op::Mul, &[count, word(layout.size)]);
        unless_zero(code, size, |code| {
            deallocate(code, start, size, word(layout.align))
        });
        Ok(())
    }

    /// Drops and frees a trait object, as its table says.
    fn object(&mut self, state: Operand, table: Operand) {
        let code = &mut self.code;
        let [destructor, size, align] =
            [Word::Destructor, Word::Size, Word::Alignment].map(|it| table_word(code, table, it));
        unless_zero(code, destructor, |code| {
            _ = code.call(destructor, &[state], &[])
        });
        unless_zero(code, size, |code| deallocate(code, state, size, align));
    }

    /// Drops a `Box`, a `Vec` or its iterator, whose destructors' MIR is not at hand.
    fn collection(&mut self, value: Operand, id: TypeId, ty: &DebugType) -> Result<bool> {
        if !uses_global_allocator(&ty.name) {
            return Ok(false);
        }
        let (compilation, debug) = (self.compilation, self.compilation.debug()?);
        let mut field =
            |names: &[&str]| Ok(self.word_at(value, debug.offset_of(id, names)?, POINTER_BYTES));
        let (element, start, count, capacity) = match (ty.name.split('<').next(), &ty.kind) {
            (Some("alloc::boxed::Box"), Kind::Pointer(content)) => {
                (*content, field(&[])?, word(1), word(1))
            }
            (Some("alloc::boxed::Box"), Kind::Struct(members))
                if ty.name.starts_with("alloc::boxed::Box<[")
                    || ty.name.starts_with("alloc::boxed::Box<str,") =>
            {
                let Some(Ok(&DebugType {
                    kind: Kind::Pointer(element),
                    ..
                })) = members.first().map(|it| debug.get(it.ty))
                else {
                    return Ok(false);
                };
                let length = field(&["length"])?;
                (element, field(&["data_ptr"])?, length, length)
            }
            (Some("alloc::boxed::Box"), _) if is_object(&ty.name) => {
                let (state, table) = (field(&["pointer"])?, field(&["vtable"])?);
                self.object(state, table);
                return Ok(true);
            }
            (Some("alloc::boxed::Box"), _) => {
                return refuse(format_args!("dropping a `{}`", ty.name));
            }
            (Some("alloc::vec::Vec"), _) => {
                let start = field(&["buf", "inner", "ptr"])?;
                (
                    element_of(ty)?,
                    start,
                    field(&["len"])?,
                    field(&["buf", "inner", "cap"])?,
                )
            }
            (Some("alloc::raw_vec::RawVec"), _) => (
                element_of(ty)?,
                field(&["inner", "ptr"])?,
                word(0),
                field(&["inner", "cap"])?,
            ),
            (Some("alloc::vec::into_iter::IntoIter"), _)
                if !compilation.needs_drop(element_of(ty)?)? =>
            {
                (element_of(ty)?, field(&["buf"])?, word(0), field(&["cap"])?)
            }
            _ => return Ok(false),
        };
        self.elements(start, element, count)?;
        self.release(start, element, capacity)?;
        Ok(true)
    }
}
