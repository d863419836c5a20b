//! The C source of a function's entries.

use std::fmt::Write;
use std::sync::Arc;

use keq_ir::{Expression, Parameter, Side, Type, TypeKind};

use crate::file::GENERATED;
use crate::spelling::{DebugType, declare, is_writable};
use crate::survey::{Signature, Variable, shared_with_includers};
use crate::{Error, Represented, loose, types};

/// The name that `#line` gives to the text of `c_requires`.
pub(crate) const REQUIRES: &str = "c_requires";

const PARAMETERS: &str = "(void *const *__keq_arguments, void *__keq_result)";

/// A side, and the code that its entries need after the user's file.
pub(crate) struct Entries {
    pub side: Side,
    /// Definitions, which other sides may need too.
    pub definitions: Vec<String>,
    /// The definition of the entry for `c_requires`, which may not compile.
    pub precondition: Option<String>,
    /// The types within the side's whose entries it needs, which may not compile in every file.
    pub types: Vec<Represented>,
    /// Definitions that only a native build needs. In the proof they would leak an address.
    pub native: Vec<String>,
    /// See [`Unit`](crate::Unit).
    pub bound: Vec<String>,
    /// The parameters, as an expression sees them.
    pub locals: Vec<Local>,
    /// See [`Compiled`](crate::Compiled).
    pub variables: Vec<loose::Variable>,
    /// Whether the models of the C library may be called. Compiling them takes longer than all else.
    pub needs_models: bool,
}

/// An argument of an entry.
#[derive(Clone, Debug)]
pub(crate) enum Local {
    /// With its type as C writes it.
    Named(String, String),
    Skipped,
}

/// A type that C can write and that has the same values.
pub(crate) fn written_type(ty: DebugType<'_>, described: &Type) -> Option<String> {
    let exact = declare(ty, "");
    match described.kind {
        _ if is_writable(&exact) && !exact.contains("[][") => Some(exact),
        _ if types::is_pointer(ty) => Some("void *".to_owned()),
        TypeKind::Enum { signed, .. } => {
            let sign = if signed { "" } else { "U" };
            Some(format!("__{sign}INT{}_TYPE__", described.size * 8))
        }
        _ => None,
    }
}

/// Why `text` could reach outside the parentheses that it is put in.
pub(crate) fn escape_hazard(text: &str) -> Option<&'static str> {
    let (mut depth, mut quote) = (0_u32, None);
    let mut rest = text.chars().peekable();
    while let Some(character) = rest.next() {
        match (quote, character) {
            (Some(_), '\\') => _ = rest.next(),
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') if depth == 0 => return Some("a `)` closes nothing"),
            (None, ')') => depth -= 1,
            (None, ';' | '#' | '\\') => return Some("it must be one expression"),
            (None, '/') if matches!(rest.peek(), Some('/' | '*')) => {
                return Some("it cannot hold a comment");
            }
            _ => {}
        }
    }
    match (text.trim(), quote, depth) {
        ("", ..) => Some("it is empty"),
        (_, Some(_), _) => Some("a quote is not closed"),
        (_, _, 1..) => Some("a `(` is not closed"),
        _ => None,
    }
}

/// The error for a side's `c_requires`.
pub(crate) fn bad_precondition(side: &Side, text: &str, message: &str) -> Error {
    Error::Requires {
        text: text.to_owned(),
        name: side.name.clone(),
        signature: side.signature.clone(),
        message: message.to_owned(),
    }
}

/// Makes a build emit what `name` is, even if nothing else uses it.
fn keep(name: &str) -> String {
    let code = format!("const volatile void *const __keq_keep_{name} = &{name};\n");
    without_macros([name], &code)
}

/// Makes a native build emit the body of a C99 `inline` function, as one that others may replace.
pub(crate) fn emit_inline_function(name: &str) -> String {
    let code = format!("extern __typeof__({name}) {name};\n#pragma weak {name}\n");
    without_macros([name], &code)
}

/// The position of the parameter for each of an entry's arguments: the `outputs` come last.
pub(crate) fn argument_order(
    signature: &Signature<'_>,
    outputs: &[String],
) -> Result<Vec<usize>, Error> {
    let names = || signature.parameters.iter().map(|(name, _)| name);
    let position = |output: &String| {
        (names().position(|name| name == output)).ok_or_else(|| Error::NoOutput {
            name: signature.name.clone(),
            parameter: output.clone(),
            signature: signature.text(),
        })
    };
    let inputs = names().enumerate().filter(|it| !outputs.contains(it.1));
    (inputs
        .map(|(at, _)| Ok(at))
        .chain(outputs.iter().map(position)))
    .collect()
}

impl Entries {
    /// The entries take their arguments in this [`order`](argument_order).
    pub fn new(
        signature: &Signature<'_>,
        requires: Option<&str>,
        globals: &[Variable],
        order: &[usize],
        represented: &[Represented],
    ) -> Result<Self, Error> {
        let name = &signature.name;
        let parameters: Vec<Parameter> = (signature.parameters.iter())
            .map(|(name, ty)| Parameter {
                name: name.clone(),
                ty: types::describe_among(*ty, represented),
                reach: None,
            })
            .collect();
        let written: Vec<String> = (signature.parameters.iter().zip(&parameters))
            .map(|((_, ty), parameter)| {
                written_type(*ty, &parameter.ty).ok_or_else(|| Error::UnnamedType {
                    name: name.clone(),
                    parameter: parameter.name.clone(),
                })
            })
            .collect::<Result<_, _>>()?;
        // One function may have entries for several orders.
        let suffix = match order.is_sorted() {
            true => String::new(),
            false => order
                .iter()
                .map(|at| format!("_{at}"))
                .chain(["_".into()])
                .collect(),
        };
        let mut side = Side {
            language: "C".to_owned(),
            name: name.clone(),
            signature: signature.text(),
            span: signature.span.clone(),
            parameters,
            call: Expression {
                entry: format!("__keq_call_{suffix}{name}"),
                text: name.clone(),
                ty: types::describe_among(signature.result, represented),
            },
            precondition: None,
            result_map: None,
            forwarded_arguments: None,
            outputs: keq_ir::Outputs::default(),
            callers: signature.callers(),
            globals: globals.iter().map(Variable::bound).collect(),
        };
        let named = (order.iter()).map(|&at| (&side.parameters[at], &written[at]));
        let locals =
            Vec::from_iter(named.map(|(one, ty)| Local::Named(one.name.clone(), ty.clone())));
        let mut precondition = None;
        if let Some(text) = requires {
            if let Some(hazard) = escape_hazard(text) {
                return Err(bad_precondition(&side, text, hazard));
            }
            let hash = blake3::hash(text.as_bytes()).to_hex();
            let entry = format!("__keq_requires_{suffix}{name}_{}", &hash[..16]);
            precondition = Some(precondition_source(&locals, &entry, text));
            side.precondition = Some(Expression {
                entry,
                text: text.to_owned(),
                ty: Arc::new(Type::new("_Bool", 1, 1, TypeKind::Bool)),
            });
        }
        let anchors = |is_declaration: bool| {
            (globals.iter())
                .filter(move |global| global.is_declaration == is_declaration)
                .filter_map(|global| global.anchor.as_deref().map(keep))
        };
        let call = call_source(&side, signature, &written, order);
        let weak = Some(signature.function).filter(|function| function.is_replaceable());
        let implied = shared_with_includers(signature.function)
            .into_iter()
            .chain(weak);
        let implied = implied.map(|global| global.name().into_owned());
        Ok(Self {
            types: Vec::from_iter(represented.iter().filter(|it| it.is_in(&side)).cloned()),
            side,
            definitions: anchors(true).chain([call]).collect(),
            precondition,
            native: anchors(false).collect(),
            bound: (globals.iter().map(|one| one.symbol.clone()))
                .chain(implied)
                .collect(),
            locals,
            variables: Vec::new(),
            needs_models: true,
        })
    }
}

fn call_source(
    side: &Side,
    signature: &Signature<'_>,
    written: &[String],
    order: &[usize],
) -> String {
    let arguments: Vec<String> = (signature.parameters.iter().zip(written).enumerate())
        .map(|(position, ((_, ty), written))| {
            let index = order.iter().take_while(|&&at| at != position).count();
            let ty = if types::is_pointer(*ty) {
                "void *"
            } else {
                written
            };
            format!("*(__typeof__({ty}) *)__keq_arguments[{index}]")
        })
        .collect();
    let (name, entry) = (&side.name, &side.call.entry);
    // The comma keeps clang from taking a function such as `abs` for its own built-in one.
    let call = format!("((void)0, {name})({})", arguments.join(", "));
    let body = match side.call.ty.kind {
        TypeKind::Void => format!("{call};"),
        // One with a `const` field cannot be assigned.
        TypeKind::Struct { .. } | TypeKind::Union { .. } => format!(
            "__auto_type __keq_value = {call};\n    \
             __builtin_memmove(__keq_result, &__keq_value, sizeof __keq_value);"
        ),
        _ => format!("*(__typeof__({call}) *)__keq_result = {call};"),
    };
    // And the attribute keeps LLVM from doing so in a native build.
    let function =
        format!("__attribute__((__no_builtin__)) void {entry}{PARAMETERS}\n{{\n    {body}\n}}\n");
    without_macros([name.as_str()], &function)
}

/// `code`, with macros of these names out of the way.
fn without_macros<'a>(names: impl IntoIterator<Item = &'a str>, code: &str) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    for name in names {
        _ = writeln!(before, "#pragma push_macro(\"{name}\")\n#undef {name}");
        _ = writeln!(after, "#pragma pop_macro(\"{name}\")");
    }
    format!("{before}{code}{after}")
}

fn precondition_source(locals: &[Local], entry: &str, text: &str) -> String {
    over_locals(entry, locals, text, ["*(_Bool *)__keq_result = (", ");"])
}

/// An entry that names its arguments, and has the user's `text` between the two texts `around`.
/// The second begins with `)`, which stays on the line of `text` for the sake of messages.
pub(crate) fn over_locals(entry: &str, locals: &[Local], text: &str, around: [&str; 2]) -> String {
    let (mut types, mut values, mut names) = (String::new(), String::new(), Vec::new());
    // The types are named first, because a parameter's name may hide one.
    for (index, local) in locals.iter().enumerate() {
        let Local::Named(name, ty) = local else {
            continue;
        };
        _ = writeln!(types, "    typedef __typeof__({ty}) __keq_type{index};");
        _ = writeln!(
            values,
            "    const __keq_type{index} {name} = *(__keq_type{index} *)__keq_arguments[{index}];"
        );
        names.push(name.as_str());
    }
    let (text, [before, after]) = (text.replace(['\n', '\r'], " "), around);
    let (closing, after) = after.split_at(1);
    let function = format!(
        "#pragma clang diagnostic error \"-Wimplicit-function-declaration\"\n\
         void {entry}{PARAMETERS}\n{{\n{types}{values}    {before}\n\
         #line 1 \"{REQUIRES}\"\n{text}{closing}\n#line 1 \"{GENERATED}\"\n    {after}\n}}\n"
    );
    without_macros(names, &function)
}
