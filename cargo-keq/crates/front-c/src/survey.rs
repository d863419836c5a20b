//! Finding functions and variables in a compiled file, and saying why one is not there.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use keq_front_llvm::{Context, Linkage, Module, Node, Value};
use keq_ir::{Abi, BoundGlobal, Callers, Enums, GlobalPlace, Side, Span, Type, TypeKind};

use crate::error::near_names;
use crate::file::CFile;
use crate::spelling::{DebugType, declare, function_types, is_writable, parameter_list};
use crate::{Compiler, Error, Represented, is_system_file, read_module, types};

pub(crate) const PROBE: &str = "__keq_probe";

/// What a file defines.
pub(crate) struct Survey<'c> {
    compiler: &'c Compiler,
    context: &'c Context,
    file: &'c CFile,
    pub module: Module<'c>,
    /// By their names in the source.
    pub functions: HashMap<String, Value<'c>>,
    /// The file as clang prints it, once that is needed.
    printed: OnceCell<String>,
}

/// A function's declaration.
pub(crate) struct Signature<'c> {
    pub function: Value<'c>,
    pub name: String,
    pub span: Option<Span>,
    pub result: DebugType<'c>,
    pub parameters: Vec<(String, DebugType<'c>)>,
    pub is_variadic: bool,
    pub abi: Abi,
}

impl Signature<'_> {
    /// Which of its enums hold flags takes another run of clang to tell.
    pub fn callers(&self) -> Callers {
        Callers {
            abi: Some(self.abi.clone()),
            give_up: Vec::new(),
            enums: Enums::Open { flags: Vec::new() },
        }
    }

    /// As C writes it.
    pub fn text(&self) -> String {
        let parameters = self.parameters.iter().map(|(name, ty)| declare(*ty, name));
        let parameters = parameter_list(parameters.collect(), self.is_variadic);
        declare(self.result, &format!("{}{parameters}", self.name))
    }
}

/// A global that `globals` names.
pub(crate) struct Variable {
    pub name: String,
    pub symbol: String,
    pub ty: Arc<Type>,
    /// The name to take the address of, so that a build keeps the variable; none if it is in
    /// another file.
    pub anchor: Option<String>,
    /// Whether the file only declares it.
    pub is_declaration: bool,
}

impl Variable {
    pub fn bound(&self) -> BoundGlobal {
        BoundGlobal {
            name: self.name.clone(),
            ty: self.ty.clone(),
            place: GlobalPlace::Named(self.symbol.clone()),
        }
    }
}

pub(crate) fn source_name(global: Value<'_>) -> Option<String> {
    global.debug_info()?.fields().string("name")
}

pub(crate) fn variable_type(variable: Value<'_>) -> DebugType<'_> {
    variable.debug_info()?.fields().node("type")
}

/// The function that a `static` variable is local to.
fn owner(variable: Value<'_>) -> Option<String> {
    let scopes = std::iter::successors(variable.debug_info().map(Node::fields), |fields| {
        fields.node("scope").map(Node::fields)
    });
    scopes.skip(1).find_map(|scope| scope.string("name"))
}

/// Whether a function that runs before `main` may give the variable another first value.
fn is_constructed(variable: Value<'_>) -> bool {
    let module = variable.module();
    (module.symbol("llvm.global_ctors"))
        .is_some_and(|all| crate::loose::mentioned(all, &[module]).any(|one| one == variable))
}

pub(crate) fn is_in_header(global: Value<'_>) -> bool {
    let is_source = |file: &Path| {
        file.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("c"))
    };
    (global.span()).is_some_and(|span| !is_source(Path::new(&*span.file)))
}

/// Whether it is a `static` variable that each file which includes its header can name.
pub(crate) fn is_header_static(variable: Value<'_>) -> bool {
    variable.linkage() == Some(Linkage::Internal)
        && !variable.is_constant_variable()
        && source_name(variable).is_some()
        && is_in_header(variable)
        && owner(variable).is_none()
}

/// The `static`s that files which we do not see may write before they call their own copy of a
/// header's function.
pub(crate) fn shared_with_includers(function: Value<'_>) -> Vec<Value<'_>> {
    let variables = is_in_header(function).then(|| function.module().variables());
    Vec::from_iter((variables.into_iter().flatten()).filter(|&one| is_header_static(one)))
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.chars().all(is_in_name) && name.starts_with(|first: char| !first.is_ascii_digit())
}

/// A name goes into generated code, so it must be just a name.
fn require_identifier(name: &str) -> Result<(), Error> {
    if is_identifier(name) {
        return Ok(());
    }
    let name = name.to_owned();
    Err(Error::BadName { name })
}

pub(crate) fn parse<'c>(context: &'c Context, bitcode: &Path) -> Result<Module<'c>, Error> {
    let source = read_module(bitcode)?;
    Ok(context.parse(&source.name, &source.bytes)?)
}

impl<'c> Survey<'c> {
    /// `bitcode` is the file's, without additions.
    pub fn new(
        compiler: &'c Compiler,
        context: &'c Context,
        file: &'c CFile,
        bitcode: &Path,
    ) -> Result<Self, Error> {
        let module = parse(context, bitcode)?;
        let functions = (module.functions())
            .filter(|function| function.linkage() < Some(Linkage::Declaration))
            .filter_map(|function| Some((source_name(function)?, function)))
            .collect();
        Ok(Self {
            compiler,
            context,
            file,
            module,
            functions,
            printed: OnceCell::new(),
        })
    }

    /// The name and the place of each function that no system header defines, by file and line.
    pub fn own_functions(&self) -> Result<Vec<(String, Span)>, Error> {
        let included = self.file.included(self.compiler)?;
        let system = OnceCell::new();
        let (mut homes, mut functions) = (HashMap::new(), Vec::new());
        for (name, value) in &self.functions {
            let Some(span) = value.span() else {
                continue;
            };
            let home = homes.entry(span.file.clone()).or_insert_with_key(|file| {
                // `#line` can name a file that is not there, such as a grammar's.
                let Ok(path) = Path::new(&**file).canonicalize() else {
                    return Some(file.clone());
                };
                let real = included
                    .system
                    .iter()
                    .filter_map(|it| it.canonicalize().ok());
                let is_system = system.get_or_init(|| Vec::from_iter(real)).contains(&path);
                (!is_system).then(|| path.to_string_lossy().into())
            });
            functions.extend(
                home.clone()
                    .map(|file| (name.clone(), Span { file, ..span })),
            );
        }
        functions.sort_by_key(|(name, span)| (span.file.clone(), span.line, name.clone()));
        Ok(functions)
    }

    /// The C99 `inline` functions, whose bodies a native build does not emit unless it is asked.
    pub fn inline_functions(&self) -> Vec<&str> {
        let is_inline = |function: &Value<'c>| function.linkage() == Some(Linkage::InlineCopy);
        let mut names: Vec<&str> = (self.functions.iter())
            .filter(|(_, function)| is_inline(function))
            .map(|(name, _)| name.as_str())
            .collect();
        names.sort_unstable();
        names
    }

    /// The variable [`PROBE`], if `definition` of it compiles after the file.
    fn probe(&self, definition: &str) -> Option<Value<'c>> {
        let bitcode = self.file.compile(self.compiler, definition).ok()?;
        parse(self.context, &bitcode).ok()?.symbol(PROBE)
    }

    /// Whether it is a variable that a header defines without an initialiser, so that a file which
    /// includes the header may give it one.
    pub fn is_tentative(&self, variable: Value<'c>) -> bool {
        let is_projects = |span: Span| !is_system_file((*span.file).as_ref());
        let is_candidate = variable.starts_as_zero()
            && is_in_header(variable)
            && variable.span().is_some_and(is_projects)
            && owner(variable).is_none();
        source_name(variable)
            .filter(|_| is_candidate)
            .is_some_and(|name| {
                let definition =
                    format!("#undef {name}\nextern __typeof__({name}) {name} = {{0}};");
                self.file.compile(self.compiler, &definition).is_ok()
            })
    }

    /// What [`PROBE`] points to, if `definition` of it compiles after the file.
    pub fn probed_type(&self, definition: &str) -> Result<DebugType<'c>, Error> {
        let module = self.parse(&self.file.compile(self.compiler, definition)?)?;
        let pointer = module.symbol(PROBE).and_then(variable_type);
        Ok(pointer.and_then(|pointer| pointer.fields().node("baseType")))
    }

    /// Gives each struct that a parameter points to its true alignment. The debug information does
    /// not show that one is packed unless a field has moved.
    pub fn align_targets(&self, signature: &Signature<'c>, side: &mut Side) -> Result<(), Error> {
        for ((_, ty), parameter) in signature.parameters.iter().zip(&mut side.parameters) {
            let TypeKind::Pointer(pointer) = &mut Arc::make_mut(&mut parameter.ty).kind else {
                continue;
            };
            let written = declare(*ty, "");
            if matches!(
                pointer.target.kind,
                TypeKind::Struct { .. } | TypeKind::Union { .. }
            ) && pointer.target.align > 1
                && is_writable(&written)
                && self.file.included(self.compiler)?.may_pack
            {
                let probe = format!("char (*{PROBE})[__alignof__(__typeof__(*({written})0))];");
                // A struct that is declared in the parameter list cannot be named outside it.
                if let Ok(array) = self.probed_type(&probe) {
                    Arc::make_mut(&mut pointer.target).align = types::describe(array).size.max(1);
                }
            }
        }
        Ok(())
    }

    pub fn parse(&self, bitcode: &Path) -> Result<Module<'c>, Error> {
        parse(self.context, bitcode)
    }

    /// The file after preprocessing, with each declaration on a line. Unlike debug information,
    /// this shows array parameters as they were written.
    pub fn printed(&self) -> &str {
        (self.printed).get_or_init(|| self.file.printed(self.compiler).unwrap_or_default())
    }

    /// What the macro `name` expands to without arguments, if there is such a macro.
    fn expansion(&self, name: &str) -> Option<String> {
        let probe = self.probe(&format!(
            "#ifdef {name}\n\
             #define __KEQ_TEXT(...) #__VA_ARGS__\n\
             #define __KEQ_EXPANDED(...) __KEQ_TEXT(__VA_ARGS__)\n\
             const char {PROBE}[] = \" \" __KEQ_EXPANDED({name});\n\
             #endif"
        ))?;
        let text = String::from_utf8_lossy(&probe.constant_bytes()?).into_owned();
        Some(text.trim_matches([' ', '\0']).to_owned())
    }

    /// The type of the file-scope `name`, if that is declared.
    fn declared_type(&self, name: &str) -> Option<DebugType<'c>> {
        let probe = self.probe(&format!("__typeof__({name}) *{PROBE} = &{name};"))?;
        Some(variable_type(probe)?.fields().node("baseType"))
    }

    pub fn function(&self, name: &str) -> Result<Signature<'c>, Error> {
        require_identifier(name)?;
        if let Some(&function) = self.functions.get(name) {
            return Ok(signature(name, function));
        }
        let (name, file) = (name.to_owned(), self.file.name.clone());
        // Libraries rename their functions with macros, to give them a prefix.
        let expansion = self.expansion(&name);
        if let Some((real, &function)) =
            (expansion.as_ref()).and_then(|real| self.functions.get_key_value(real))
        {
            return Ok(signature(real, function));
        }
        Err(if self.declared_type(&name).is_some() {
            Error::NotDefined { name, file }
        } else if expansion.is_some() {
            Error::Macro { name, file }
        } else {
            let near = near_names(&name, self.functions.keys().cloned());
            Error::NoFunction { name, file, near }
        })
    }

    /// The variable that `name` means in `function`, or else the only `static` of that name in the
    /// file or in one of the `sources`.
    pub fn variable(
        &self,
        name: &str,
        function: &str,
        sources: &[&Path],
        among: &[Represented],
    ) -> Result<Variable, Error> {
        require_identifier(name)?;
        if let Some(found) = self.defined_variable(self.module, name, function, among)? {
            return Ok(found);
        }
        let mut elsewhere = None;
        for source in sources.iter().rev() {
            let found =
                self.defined_variable(parse(self.context, source)?, name, function, among)?;
            elsewhere = found.or(elsewhere);
        }
        if let Some(found) = elsewhere {
            let anchor = None;
            return Ok(Variable { anchor, ..found });
        }
        match self.declared_type(name) {
            Some(ty) if !self.functions.contains_key(name) => Ok(Variable {
                name: name.to_owned(),
                symbol: name.to_owned(),
                ty: types::describe_among(ty, among),
                anchor: Some(name.to_owned()),
                is_declaration: true,
            }),
            _ => Err(Error::NoGlobal {
                name: name.to_owned(),
                file: self.file.name.clone(),
                near: near_names(name, self.module.variables().filter_map(source_name)),
            }),
        }
    }

    fn defined_variable(
        &self,
        module: Module<'c>,
        name: &str,
        function: &str,
        among: &[Represented],
    ) -> Result<Option<Variable>, Error> {
        let remoteness = |variable: Value<'c>| match owner(variable) {
            Some(owner) if owner == function => 0,
            None => 1,
            Some(_) => 2,
        };
        let mut named: Vec<Value<'c>> = (module.variables())
            .filter(|&variable| source_name(variable).as_deref() == Some(name))
            .collect();
        named.sort_by_key(|&variable| remoteness(variable));
        match named[..] {
            [first, second, ..] if remoteness(first) == remoteness(second) => {
                Err(Error::AmbiguousGlobal {
                    name: name.to_owned(),
                    file: self.file.name.clone(),
                })
            }
            [variable, ..] if is_constructed(variable) => Err(Error::Constructed {
                name: name.to_owned(),
            }),
            _ => Ok(named.first().map(|&variable| Variable {
                name: name.to_owned(),
                symbol: variable.name().into_owned(),
                ty: types::describe_among(variable_type(variable), among),
                anchor: Some(owner(variable).unwrap_or_else(|| name.to_owned())),
                is_declaration: false,
            })),
        }
    }
}

pub(crate) fn signature<'c>(name: &str, function: Value<'c>) -> Signature<'c> {
    let subprogram = function.debug_info().expect("it has a name").fields();
    let (types, is_variadic) = match subprogram.node("type") {
        Some(ty) => function_types(&ty.fields()),
        None => (vec![None], false),
    };
    let mut parameters: Vec<(String, DebugType<'c>)> = (1..types.len())
        .map(|position| (format!("parameter{position}"), types[position]))
        .collect();
    let locals = subprogram.node("retainedNodes").map(Node::items);
    for local in locals.into_iter().flatten().flatten().map(Node::fields) {
        let index = local
            .number::<usize>("arg")
            .and_then(|at| at.checked_sub(1));
        if let Some((name, ty)) = index.and_then(|index| parameters.get_mut(index)) {
            *name = local.string("name").unwrap_or(name.clone());
            // A definition without a prototype takes promoted types, and narrows them again.
            *ty = local.node("type").or(*ty);
        }
    }
    let has_prototype = subprogram
        .get("flags")
        .is_some_and(|it| it.contains("DIFlagPrototyped"));
    let is_promoted = |&(_, ty): &(String, DebugType<'c>)| {
        let ty = types::describe(ty);
        ty.kind == TypeKind::Float && ty.size < 8
    };
    let function_type = subprogram.node("type").map(Node::fields);
    let convention = match function_type.as_ref().and_then(|it| it.get("cc")) {
        Some(name) => {
            let name = name.rsplit('_').next().unwrap_or(name).to_lowercase();
            format!("the calling convention `{name}`")
        }
        None if is_variadic => "parameters that end in `...`".to_owned(),
        None if !has_prototype && parameters.iter().any(is_promoted) => {
            "no prototype, so that a `float` is passed as a `double`".to_owned()
        }
        None => Abi::C.to_owned(),
    };
    Signature {
        abi: Abi {
            symbol: function.name().into_owned(),
            convention,
            non_null: (function.parameters().into_iter().enumerate())
                .filter(|&(index, _)| function.has_attribute(Some(index), "nonnull"))
                .map(|(_, it)| it.name().into_owned())
                .collect(),
        },
        function,
        name: name.to_owned(),
        span: function.span(),
        result: types[0],
        parameters,
        is_variadic,
    }
}
