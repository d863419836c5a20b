//! What the checker sees of a function: its [`Side`], and entries that take values by address.

use std::sync::Arc;

use keq_ir::{
    Expression, FunctionBuilder, HANDLE_BITS, ListedProgram, Operand, POINTER_BITS, POINTER_BYTES,
    Parameter, Side, Terminator, TypeKind,
};

use crate::lower;
use crate::syntax::{Function, Name, Type};

/// Adds the function to `program`, and describes it.
pub fn side(program: &mut ListedProgram, function: &Function) -> Side {
    let parameter = |(name, ty): &(Name, Type)| Parameter {
        name: name.text.to_string(),
        ty: layout(Some(*ty)),
        reach: None,
    };
    Side {
        language: "Frml".into(),
        name: function.name.text.to_string(),
        signature: function.signature(),
        span: Some(function.name.span.clone()),
        parameters: function.parameters.iter().map(parameter).collect(),
        call: add(program, function, &function.name.text),
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        callers: keq_ir::Callers::default(),
        globals: Vec::new(),
    }
}

/// Adds the function and an entry that calls it. `text` is what reports call it.
pub fn add(program: &mut ListedProgram, function: &Function, text: &str) -> Expression {
    let callee = Operand::Function(program.add_function(lower::function(function)));
    let entry = format!("{}.entry", function.name.text);
    let mut code = FunctionBuilder::new(&entry);
    code.function_mut().is_library = true;
    let [addresses, result] = [(); 2].map(|()| code.parameter(POINTER_BITS, None).into());
    let mut arguments = Vec::new();
    for (index, &(_, ty)) in (0..).zip(&function.parameters) {
        let address = code.offset_by(addresses, index * POINTER_BYTES);
        let address = code.load(address, POINTER_BITS, POINTER_BYTES);
        let stored = code.load(address, stored_bits(ty), 1);
        arguments.push(code.extract(stored, 0, lower::width(ty)));
    }
    let widths = Vec::from_iter(function.result.map(lower::width));
    let values = code.call(callee, &arguments, &widths);
    for (value, ty) in values.into_iter().zip(function.result) {
        let stored = code.resize(value, stored_bits(ty), false);
        code.store(result, stored, 1);
    }
    code.terminate(Terminator::Return(Vec::new()));
    program.add_function(code.finish());
    Expression {
        entry,
        text: text.into(),
        ty: layout(function.result),
    }
}

fn stored_bits(ty: Type) -> u32 {
    match ty {
        Type::Int => HANDLE_BITS,
        Type::Bool => u8::BITS,
    }
}

/// How a value, or the lack of one, lies in memory.
fn layout(ty: Option<Type>) -> Arc<keq_ir::Type> {
    Arc::new(keq_ir::Type::new(
        ty.map_or("()".into(), |ty| ty.to_string()),
        ty.map_or(0, |ty| (stored_bits(ty) / u8::BITS).into()),
        1,
        match ty {
            Some(Type::Int) => TypeKind::Unbounded,
            Some(Type::Bool) => TypeKind::Bool,
            None => TypeKind::Void,
        },
    ))
}
