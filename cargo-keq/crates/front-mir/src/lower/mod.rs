//! From a MIR body to an IR function.
//!
//! Most locals are temporaries that are assigned once, and those become no storage at all. We
//! first assume so of every local. One that turns out to need a register or a slot is noted, and
//! the body is lowered again.

mod aggregate;
mod arithmetic;
mod call;
mod cast;
mod constant;
mod control;
mod drop;
mod erased;
mod flow;
mod foreign;
mod intrinsics;
mod locals;
mod memory_intrinsics;
mod panic;
mod place;
mod precondition;
mod site;
mod validity;
mod value;

use std::rc::Rc;

use keq_ir::{Function, FunctionBuilder, Operand, POINTER_BITS, POINTER_BYTES, Stop, Terminator};

pub use self::drop::{cleanups, drop_glue};
use self::flow::Flow;
use self::locals::{Locals, Need};
pub use self::site::is_standard_file;
use self::site::{Site, Sites};
use crate::Result;
use crate::items::Instance;
use crate::layout::Layout;
use crate::program::{Callable, MirProgram};
use crate::syntax::body::Body;
use crate::syntax::index::segments;
use crate::syntax::ty::Ty;

/// One attempt at lowering a body.
struct Lowering<'a> {
    program: &'a MirProgram,
    instance: &'a Instance,
    body: &'a Body,
    sites: &'a Sites<'a>,
    code: FunctionBuilder,
    locals: Locals,
    flow: Flow,
    /// Of the statement that is being lowered.
    site: Site,
    /// For a constant: the layouts of its value and of the locals that outlive its code.
    constant_objects: Option<Vec<Rc<Layout>>>,
}

const TRUE: Operand = Operand::constant(1, 1);
const FALSE: Operand = Operand::constant(0, 1);

fn word(value: u64) -> Operand {
    Operand::constant(value.into(), POINTER_BITS)
}

/// The name of an item, without the places of its `impl` blocks.
fn display_name(item: &str) -> String {
    let mut names = segments(item);
    names.retain(|name| !name.starts_with("<impl at "));
    names.join("::")
}

pub fn function(program: &MirProgram, instance: &Instance) -> Result<Function> {
    Ok(lower(program, instance, false)?.0)
}

/// A constant's code as an entry, and the layouts of the objects that it fills: its result, and
/// then its arguments, which stand for the locals that the value may point to.
pub fn constant(program: &MirProgram, instance: &Instance) -> Result<(Function, Vec<Rc<Layout>>)> {
    lower(program, instance, true)
}

fn lower(
    program: &MirProgram,
    instance: &Instance,
    is_constant: bool,
) -> Result<(Function, Vec<Rc<Layout>>)> {
    let compilation = &program.compilation;
    let body = &compilation.body(instance)?;
    let name = display_name(compilation.item_name(instance)?);
    let sites = &Sites::new(body, &name, program.is_refused);
    let flow = Flow::new(body);
    let mut needs: Vec<Need> = locals::first_needs(body, &flow);
    loop {
        let mut lowering = Lowering {
            program,
            instance,
            body,
            sites,
            code: FunctionBuilder::new(&name),
            locals: Locals::new(body, needs.clone()),
            flow: flow.clone(),
            site: Site::default(),
            constant_objects: is_constant.then(Vec::new),
        };
        let span = compilation.item_span(instance);
        lowering.code.set_span(span.clone());
        if is_constant {
            lowering.receive_constant_objects()?;
        } else {
            lowering.receive_parameters()?;
        }
        lowering.blocks()?;
        if lowering.locals.needs == needs {
            let mut function = lowering.code.finish();
            function.span = span;
            function.is_library = sites.is_glue();
            if body.drops_while_unwinding && !is_constant {
                let cleanups = program.function_id(Callable::Cleanups(instance.clone()));
                function.cleanups.push(Operand::Function(cleanups));
            }
            return Ok((function, lowering.constant_objects.unwrap_or_default()));
        }
        needs = lowering.locals.needs;
    }
}

/// A function that calls a closure's body, whose first parameter is the empty closure itself.
pub fn closure_pointer(program: &MirProgram, closure: Instance) -> Result<Function> {
    let compilation = &program.compilation;
    let signature = compilation.signature(&closure)?;
    let mut code = FunctionBuilder::new(display_name(compilation.item_name(&closure)?));
    code.function_mut().is_library = true;
    let parameters = signature.parameters.iter().skip(1);
    code.function_mut().floats = Some(call::floats(compilation, parameters, &signature.result)?);
    let mut arguments = Vec::new();
    let results = call::widths(compilation, &signature.result)?;
    if results.is_none() {
        arguments.push(code.parameter(POINTER_BITS, None).into());
    }
    if let Some(Ty::Pointer(..)) = signature.parameters.first() {
        arguments.push(word(POINTER_BYTES));
    }
    for ty in signature.parameters.iter().skip(1) {
        let widths = call::widths(compilation, ty)?.unwrap_or(vec![POINTER_BITS]);
        arguments.extend(
            widths
                .into_iter()
                .map(|width| Operand::from(code.parameter(width, None))),
        );
    }
    let callee = Operand::Function(program.function_id(Callable::Item(closure)));
    let results = code.call(callee, &arguments, &results.unwrap_or_default());
    code.terminate(Terminator::Return(results));
    Ok(code.finish())
}

impl Lowering<'_> {
    fn layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        self.program.compilation.layout(ty)
    }

    /// It is undefined behaviour unless `holds` gives a set bit. Trusted code is not checked.
    fn undefined_unless(
        &mut self,
        fault: keq_ir::Fault,
        holds: impl FnOnce(&mut FunctionBuilder) -> Operand,
    ) {
        if !self.site.is_trusted {
            let condition = holds(&mut self.code);
            self.code.require(condition, Stop::Undefined(fault));
        }
    }
}
