//! Every function of a crate, with the types that the compiler gives its parameters.

use std::sync::Arc;

use keq_dwarf::{DebugInfo, Node};
use keq_ir::{Expression, Parameter, Side, Span, Type, TypeKind};

use crate::compile::{Compilation, Flavour};
use crate::record::ENTRY_PREFIX;
use crate::types::Types;
use crate::{Crate, Error, mir};

/// A function with a body, which may or may not have the attribute.
#[derive(Clone, Debug)]
pub struct Function {
    /// The package's name.
    pub package: String,
    /// The modules around it.
    pub modules: Vec<String>,
    /// The type of its `impl`.
    pub owner: Option<String>,
    /// Its own name.
    pub name: String,
    /// Where its signature starts.
    pub span: Option<Span>,
    /// It as a candidate without options and without entries, or why it cannot be one.
    pub side: Result<Side, String>,
}

impl Function {
    /// `hash::Crc::update`.
    pub fn path(&self) -> String {
        let segments = self.modules.iter().chain(&self.owner).chain([&self.name]);
        Vec::from_iter(segments.map(String::as_str)).join("::")
    }
}

/// In source order, and then those that have no code of their own.
pub fn of(krate: &Crate, package: &str) -> Result<Vec<Function>, Error> {
    let flavour = Flavour {
        variant: "-functions",
        root_flags: vec![
            "--emit=obj",
            "-Ccodegen-units=1",
            "-Clink-dead-code",
            "-Csplit-debuginfo=off",
            "-Zinline-mir=no",
        ],
        ..mir::flavour()
    };
    let compilation = Compilation::new(krate, flavour)?;
    compilation.run()?;
    let graph = &compilation.graph;
    let info = compilation.debug_info()?;
    let mut types = Types::new(&info, &compilation);

    let survey = graph.root().survey(&krate.directory)?;
    types.represent(&survey.types).map_err(Error::Package)?;

    let mut functions = Vec::new();
    for (declaration, definition) in info.definitions() {
        let path = info.path(declaration);
        let [crate_name, modules @ .., name] = path.as_slice() else {
            continue;
        };
        if *crate_name != graph.root().invocation.crate_name()
            || declaration.name.contains(['<', '{'])
            || declaration.name.starts_with(ENTRY_PREFIX)
            || declaration.span.is_none()
        {
            continue;
        }
        let side = side(&info, &mut types, declaration, definition);
        let (owner, modules) = match modules.split_last() {
            // A trait's `impl` has no name, but its functions take or make the type.
            Some((last, outer)) if last.starts_with('{') => {
                (side.as_ref().ok().and_then(self_type), outer)
            }
            Some((last, outer)) if declaration.id != definition.id => {
                (Some((*last).to_owned()), outer)
            }
            _ => (None, modules),
        };
        functions.push(Function {
            package: package.to_owned(),
            modules: modules.iter().map(|&module| module.to_owned()).collect(),
            owner,
            name: (*name).to_owned(),
            span: declaration.span.clone(),
            side,
        });
    }
    let place = |it: &Function| it.span.as_ref().map(|span| (span.file.clone(), span.line));
    functions.sort_by_key(|it| (place(it), it.path()));

    for written in survey.functions {
        let Some((name, around)) = written.path.split_last() else {
            continue;
        };
        let (modules, owner) = around.split_at(around.len() - usize::from(written.is_associated));
        let is_it = |it: &Function| {
            it.name == *name && (it.owner.is_none() || it.owner.as_ref() == owner.first())
        };
        if !functions.iter().any(is_it) {
            functions.push(Function {
                package: package.to_owned(),
                modules: modules.to_vec(),
                owner: owner.first().cloned(),
                name: name.clone(),
                span: None,
                side: Err(
                    "it is generic; annotate it by hand, and name each type but a closure's in `with`".into(),
                ),
            });
        }
    }
    Ok(functions)
}

fn side<'a>(
    info: &'a DebugInfo,
    types: &mut Types<'a>,
    declaration: &Node,
    definition: &Node,
) -> Result<Side, String> {
    let mut type_of = |node| match info.type_of(node) {
        Some(ty) => types.describe(ty),
        None => Ok(Arc::new(Type::new("()", 0, 1, TypeKind::Void))),
    };
    let mut parameters = Vec::new();
    for node in info.children(definition, gimli::DW_TAG_formal_parameter) {
        parameters.push(Parameter {
            name: match node.name.as_str() {
                "" => format!("_{}", parameters.len()),
                name => name.to_owned(),
            },
            ty: type_of(node)?,
            reach: None,
        });
    }
    let (name, result) = (declaration.name.clone(), type_of(declaration)?);
    let list = parameters.iter();
    let list = Vec::from_iter(list.map(|it| format!("{}: {}", it.name, it.ty.name))).join(", ");
    Ok(Side {
        language: "Rust".to_owned(),
        signature: format!("fn {name}({list}) -> {}", result.name),
        span: declaration.span.clone(),
        parameters,
        call: Expression {
            entry: String::new(),
            text: name.clone(),
            ty: result,
        },
        name,
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        callers: keq_ir::Callers::default(),
        globals: Vec::new(),
    })
}

fn self_type(side: &Side) -> Option<String> {
    let receiver = side.parameters.first().filter(|it| it.name == "self");
    let name = &receiver.map_or(&side.call.ty, |it| &it.ty).name;
    let name = name.trim_start_matches("&mut ").trim_start_matches('&');
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    is_plain.then(|| name.to_owned())
}
