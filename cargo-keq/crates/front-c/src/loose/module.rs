//! A `.ll` or `.bc` file, read as a program that is linked with the C library.
//!
//! The user's clauses are C expressions. They are compiled over an empty C function with the same
//! parameters, whose entries are linked in.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use keq_front_llvm::{Context, Linkage, Module, Passing, Prototype, Value};
use keq_ir::{
    Callers, Clauses, Enums, Expression, Extent, POINTER_BYTES, Reach, Side, Span, Stop, Type,
    TypeKind,
};

use super::extents::{pointer, retargeted, simple};
use super::footprint::Footprint;
use super::signature::{self, Fitted};
use super::{DefinedFunction, Loose, Purpose, globals};
use crate::error::near_names;
use crate::file::{GENERATED, write_atomically};
use crate::survey::source_name;
use crate::{Compiled, Compiler, Error, Foreign, NativeSource, Request, Unit, is_among};

const ENTRY: &str = "__keq_call";
const STAND_IN: &str = "keq_parameters";

/// Where debug information has the sources of Rust's standard library.
pub(crate) const RUST_SOURCES: &str = "/rustc/";

/// The functions of Rust's standard library that only panic.
const RUST_PANICS: &str = "core::panicking::* core::option::unwrap_failed core::option::expect_failed \
    core::result::unwrap_failed core::slice::index::slice_* core::str::slice_error_fail";

/// What a call does to a function of Rust's that the module does not define.
pub(crate) fn rust_stop(path: &str) -> Stop {
    match is_among(RUST_PANICS, path) {
        true => Stop::abort(keq_ir::Hazard::Panic, "panics"),
        false => Stop::Unsupported(format!("`{path}`, which the module does not define").into()),
    }
}

/// A module's file, and what is in it.
struct File<'c> {
    path: PathBuf,
    bytes: Vec<u8>,
    module: Module<'c>,
}

impl<'c> File<'c> {
    fn read(context: &'c Context, request: &Request) -> Result<Self, Error> {
        let path = request.directory.join(&request.file);
        let bytes = std::fs::read(&path).map_err(Error::io("read", &request.file))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Ok(Self {
            module: context.parse(&request.file.to_string_lossy(), bytes)?,
            bytes: bytes.to_vec(),
            path,
        })
    }

    fn functions(&self) -> impl Iterator<Item = Value<'c>> {
        (self.module.functions()).filter(|one| one.linkage() < Some(Linkage::Declaration))
    }

    /// The function with this symbol, or else the only one that its source calls so.
    fn find(&self, request: &Request) -> Result<Value<'c>, Error> {
        let (name, file) = (request.function.clone(), request.file.clone());
        let exact = self
            .functions()
            .filter(|one| one.name() == name || one.path() == name);
        if let [only] = Vec::from_iter(exact)[..] {
            return Ok(only);
        }
        let is_named = |one: &Value<'c>| {
            format!("::{}", one.path()).ends_with(&format!("::{name}"))
                || source_name(*one).is_some_and(|own| own == name)
        };
        match Vec::from_iter(self.functions().filter(is_named))[..] {
            [only] => Ok(only),
            [] if self.module.symbol(&name).is_some() => Err(Error::NotDefined { name, file }),
            [] => {
                let near = near_names(&name, self.functions().map(Value::path));
                Err(Error::NoFunction { name, file, near })
            }
            ref several => {
                let symbols = several.iter().map(|one| one.name().into()).collect();
                Err(Error::AmbiguousFunction { name, symbols })
            }
        }
    }

    /// Its place in its source, or else in this file.
    fn span(&self, function: Value<'_>) -> Span {
        let (text, symbol) = (String::from_utf8_lossy(&self.bytes), function.name());
        let names = [format!("@{symbol}("), format!("@\"{symbol}\"(")];
        let defines =
            |line: &str| line.starts_with("define") && names.iter().any(|name| line.contains(name));
        function.span().unwrap_or_else(|| Span {
            file: self.path.to_string_lossy().into(),
            line: (text.lines().position(defines)).map_or(0, |index| index as u32 + 1),
            column: 0,
        })
    }
}

impl Compiler {
    /// The functions that the module in the request's file defines, in order.
    pub fn module_functions(&self, request: &Request) -> Result<Vec<DefinedFunction>, Error> {
        let context = Context::new(self.library())?;
        let file = File::read(&context, request)?;
        let is_own = |one: &Value| {
            one.span()
                .is_none_or(|at| !at.file.starts_with(RUST_SOURCES))
        };
        let functions = file.functions().filter(is_own).map(|function| {
            let path = function.path();
            let is_unique = file
                .functions()
                .filter(|other| other.path() == path)
                .count()
                == 1;
            let fitted = signature::of(function, &Prototype::of(function), None);
            DefinedFunction {
                name: if is_unique {
                    path
                } else {
                    function.name().into()
                },
                parameters: fitted.parameters.into_iter().map(|one| one.name).collect(),
            }
        });
        Ok(functions.collect())
    }

    /// Answers a request whose file is an LLVM module. `other` is the C that it is compared with.
    /// The texts are what this takes for granted.
    pub fn read_module(
        &self,
        request: &Request,
        other: Option<&Side>,
    ) -> Result<(Compiled, Vec<String>), Error> {
        let context = Context::new(self.library())?;
        let file = File::read(&context, request)?;
        let function = file.find(request)?;
        let prototype = Prototype::of(function);
        if prototype.is_variadic {
            let name = request.function.clone();
            return Err(Error::Variadic { name });
        }
        let fitted = signature::of(function, &prototype, other);
        let mut side = describe(function, &fitted, file.span(function));
        let mut assumptions = vec![
            "LLVM IR keeps the promises of its attributes, and is undefined where it uses poison"
                .to_owned(),
        ];
        if fitted.is_borrowed {
            let shown = request.file.display();
            assumptions.push(format!("{shown} has the types of the C function"));
        }

        let values = pointer_values(function, &prototype, &fitted);
        let mut clauses = Clauses::default();
        if let Some(loose) = &request.loose {
            if loose.purpose != Purpose::Reference {
                assumptions.extend(type_pointers(&mut side, &values));
            }
            clauses = loose.infer(&mut side, &values, |_| None, false)?;
        }
        let mut unit = match clauses == Clauses::default() && request.requires.is_none() {
            true if globals::needs_models(function, &[file.module]) => self.models()?,
            true => self.empty_unit(None),
            false => self.clauses_unit(request, &mut side, clauses)?,
        };

        let variables = globals::list(function, &[file.module]);
        for name in &request.globals {
            side.globals
                .push(globals::named(&variables, name, request)?);
        }
        let extension = if file.bytes.starts_with(b"BC") {
            "bc"
        } else {
            "ll"
        };
        let modules = vec![
            self.keep(&file.bytes, extension)?,
            self.keep(prototype.entry(ENTRY, &fitted.places).as_bytes(), "ll")?,
        ];
        unit.native
            .extend(modules.iter().map(|source| NativeSource {
                directory: self.output.clone(),
                source: source.clone(),
                flags: Vec::new(),
            }));
        if !prototype.is_exported {
            unit.native.clear();
        }
        unit.clang = self.clang.newest();
        unit.knows_arguments = request.loose.is_some();
        unit.foreign = Some(Foreign {
            modules,
            symbol: function.name().into(),
        });
        let compiled = Compiled {
            side,
            unit,
            variables,
        };
        Ok((compiled, assumptions))
    }

    /// Writes a file that is named after its contents.
    fn keep(&self, bytes: &[u8], extension: &str) -> Result<PathBuf, Error> {
        let path = self.output_file("module", &blake3::hash(bytes).to_hex());
        let path = path.with_extension(extension);
        write_atomically(&path, bytes)?;
        Ok(path)
    }

    /// The C library and the code of the clauses, which are added to `side`.
    fn clauses_unit(
        &self,
        request: &Request,
        side: &mut Side,
        mut clauses: Clauses,
    ) -> Result<Unit, Error> {
        // A count without a sign must not lose the upper half of its values.
        for (_, count) in &mut clauses.lengths {
            let parameter = side.parameters.iter().find(|one| one.name == *count);
            if let Some(ty) = parameter.map(|one| &one.ty)
                && matches!(ty.kind, TypeKind::Byte { signed: true })
                && ty.size < POINTER_BYTES
            {
                *count = format!("({}){count}", c_type(ty).replace("signed", "unsigned"));
            }
        }
        let stand_in = Request {
            directory: self.output.clone(),
            file: self.keep(stand_in_source(side).as_bytes(), "c")?,
            function: STAND_IN.to_owned(),
            requires: request.requires.clone(),
            loose: Some(Loose {
                clauses,
                purpose: Purpose::Reference,
            }),
            ..Request::default()
        };
        let compiled = self.compile(&[stand_in], 1).remove(0);
        let compiled = compiled.map_err(|error| error.about(side))?;
        for (own, written) in side.parameters.iter_mut().zip(compiled.side.parameters) {
            if let Some(Reach::Elements(_) | Reach::NulTerminated) = written.reach {
                own.reach = written.reach;
            }
        }
        side.precondition = compiled.side.precondition;
        side.result_map = compiled.side.result_map;
        side.forwarded_arguments = compiled.side.forwarded_arguments;
        Ok(compiled.unit)
    }
}

fn describe(function: Value<'_>, fitted: &Fitted, span: Span) -> Side {
    let name = function.path();
    let list = (fitted.parameters.iter()).map(|one| format!("{} {}", one.ty.name, one.name));
    let list = Vec::from_iter(list).join(", ");
    Side {
        language: "LLVM IR".to_owned(),
        signature: format!("{} {name}({list})", fitted.result.name),
        span: Some(span),
        parameters: fitted.parameters.clone(),
        call: Expression {
            entry: ENTRY.to_owned(),
            text: name.clone(),
            ty: fitted.result.clone(),
        },
        name,
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        callers: Callers {
            enums: Enums::Open { flags: Vec::new() },
            ..Callers::default()
        },
        globals: Vec::new(),
    }
}

/// For each of the side's parameters, the function's own if that is the same pointer.
fn pointer_values<'c>(
    function: Value<'c>,
    prototype: &Prototype,
    fitted: &Fitted,
) -> Vec<Option<Value<'c>>> {
    let passed = (function.parameters().into_iter().zip(&prototype.parameters))
        .filter(|(_, slot)| slot.passing != Passing::Result);
    let mut values = vec![None; fitted.parameters.len()];
    for ((value, _), &(index, _)) in passed.zip(&fitted.places) {
        values[index] = Some(value).filter(|value| value.is_pointer());
    }
    values
}

/// Gives each untyped pointer the elements that the code steps through, and says which.
fn type_pointers(side: &mut Side, values: &[Option<Value<'_>>]) -> Vec<String> {
    let mut assumptions = Vec::new();
    for (parameter, value) in side.parameters.iter_mut().zip(values) {
        let is_untyped = parameter.ty.name == "ptr" && pointer(&parameter.ty).is_some();
        let Some(value) = value.filter(|_| is_untyped) else {
            continue;
        };
        let size = Footprint::of(value).unit.max(1);
        let word = 1 << size.trailing_zeros().min(3);
        let mut element = simple(
            &format!("i{}", word * 8),
            word,
            TypeKind::Byte { signed: true },
        );
        if size > word {
            let count = size / word;
            element = Arc::new(Type::new(
                format!("[{count} x {}]", element.name),
                size,
                word,
                TypeKind::Array { element, count },
            ));
        }
        let (name, each) = (&parameter.name, &element.name);
        assumptions.push(format!("each element behind `{name}` is an `{each}`"));
        parameter.ty = retargeted(&parameter.ty, Extent::Unknown, Some(element));
    }
    assumptions
}

/// A C type with the layout of `ty`, which for a number has its values too.
fn c_type(ty: &Type) -> String {
    match &ty.kind {
        TypeKind::Void => "void".to_owned(),
        TypeKind::Bool => "_Bool".to_owned(),
        TypeKind::Float if ty.size == 4 => "float".to_owned(),
        TypeKind::Float => "double".to_owned(),
        TypeKind::Integer { signed }
        | TypeKind::Byte { signed }
        | TypeKind::Enum { signed, .. } => {
            let sign = if *signed { "signed" } else { "unsigned" };
            let names = ["char", "short", "int", "long", "__int128"];
            format!("{sign} {}", names[ty.size.ilog2() as usize])
        }
        TypeKind::Pointer(own) => format!("{} *", c_type(&own.target)),
        _ => format!("struct {{ char bytes[{}]; }}", ty.size),
    }
}

fn stand_in_source(side: &Side) -> String {
    let (mut source, mut list) = (format!("#line 1 \"{GENERATED}\"\n"), Vec::new());
    for (index, parameter) in side.parameters.iter().enumerate() {
        _ = writeln!(source, "typedef {} keq_type{index};", c_type(&parameter.ty));
        list.push(format!("keq_type{index} {}", parameter.name));
    }
    let result = c_type(&side.call.ty);
    let list = list.join(", ");
    source
        + &format!("typedef {result} keq_result;\nkeq_result {STAND_IN}({list}) {{ for (;;); }}\n")
}
