//! The text of one test.

use std::path::{Path, PathBuf};

use keq_ir::Side;
use keq_ir::example::Example;

use super::callbacks::is_callback;
use super::names::{self, Declarations, Names, ORDER};
use super::outputs::payload;
use super::values::{Writer, Written, is_primitive, snake_case};
use super::{Emitted, Form, HOME, Regression};
use crate::compile::Compilation;
use crate::invocation::Invocation;
use crate::migrate::source::{ModuleRoute, Source, identifier, indented};
use crate::record::Record;
use crate::survey::Placement;
use crate::{Error, Pair, Reference, files};

/// The function that some tests call, and how it begins.
pub const HELPER: (&str, &str) = ("returns_alone(", include_str!("alone.rs"));

/// A counterexample, with all that is needed to write it in any form.
pub struct Test<'a> {
    pub pair: &'a Pair,
    /// It is the same for the same counterexample.
    pub name: String,
    pub package_root: &'a Path,
    /// The function's module in its file.
    pub module: ModuleRoute,
    pub invocation: Invocation,
    example: &'a Example,
    side: Side,
    placement: Placement,
    record: Record,
    declarations: Declarations,
}

impl<'a> Test<'a> {
    pub fn new(regression: &Regression<'a>, package_root: &'a Path) -> Result<Self, Error> {
        let &Regression {
            pair,
            route,
            example,
        } = regression;
        let side = pair.krate.build(route)?.sides(pair)?.candidate;
        let compilation = Compilation::new(&pair.krate, route.flavour())?;
        let root = compilation.graph.root();
        let found = pair.as_written()?;

        let info = compilation.debug_info()?;
        let globals = (0..side.globals.len()).map(|index| format!("global_{index}"));
        let outputs = (0..side.outputs.values.len()).map(|index| format!("out_{index}"));
        let results = globals
            .chain(outputs)
            .chain(["call".into(), "returns".into()]);
        let results = results.map(|role| (role, "keq_result".to_owned()));
        let arguments = 0..side.parameters.len();
        let arguments = arguments.map(|index| ("call".into(), format!("keq_argument_{index}")));
        let types = (results.chain(arguments))
            .filter_map(|(role, variable)| info.pointee(&found.record.entry(&role), &variable));

        let source = Source::read(Path::new(&*pair.span.file))?;
        let digest = files::digest(&(reference(pair), &pair.name, example));
        Ok(Self {
            pair,
            name: format!(
                "{}_{}",
                snake_case(&format!("keq {}", pair.name)),
                &digest[..8]
            ),
            package_root,
            module: source.module_at(pair.span.line as usize, HOME),
            invocation: root.invocation.clone(),
            example,
            side,
            declarations: names::declarations(&info, types.collect()),
            placement: found.placement,
            record: found.record,
        })
    }

    pub fn file(&self, is_inside: bool) -> PathBuf {
        match is_inside {
            true => PathBuf::from(&*self.pair.span.file),
            false => self.package_root.join(format!("tests/{HOME}.rs")),
        }
    }

    pub fn found_in(&self, file: &Path, is_old: bool) -> Emitted {
        Emitted::Test {
            name: self.name.clone(),
            file: file.to_owned(),
            is_old,
        }
    }

    /// The name of the binary that the function is in.
    pub fn binary(&self) -> Option<&str> {
        let name = self.invocation.environment.get("CARGO_BIN_NAME");
        name.map(String::as_str)
    }

    pub fn text(&self, form: Form) -> Written {
        let mut body = self.body(form)?;
        let name = &self.name;
        // A panic cannot leave an `extern` function, and would end the other tests.
        let may_abort = self.is("extern") || body.contains("extern \"C\" fn callback(");
        if self.example.expected.is_none() || !self.side.globals.is_empty() || may_abort {
            let claim = match self.example.expected {
                Some(_) => "returned, \"it stopped, or did something else than the reference\"",
                None => "!returned, \"it returned where the reference stops\"",
            };
            let inner = indented(&body, 1);
            body = format!(
                "let returned = {}{name:?}, || {{\n{inner}}});\nassert!({claim});\n",
                HELPER.0
            );
        }
        let mut attributes = vec!["test".to_owned(), "rustfmt::skip".to_owned()];
        attributes.extend(form.is_gated.then(|| self.gate()));
        attributes.extend((body.contains("unsafe {")).then(|| "allow(unsafe_code)".to_owned()));
        Ok(format!(
            "\n// `{}` must do what `{}` does.\n{}fn {name}() {{\n{}}}\n",
            self.pair.name.escape_debug(),
            reference(self.pair).escape_debug(),
            String::from_iter(attributes.iter().map(|it| format!("#[{it}]\n"))),
            indented(&body, 1)
        ))
    }

    fn gate(&self) -> String {
        let mut conditions = Vec::from_iter(
            self.invocation
                .features()
                .map(|it| format!("feature = {it:?}")),
        );
        if !self.invocation.overflow_checks() {
            conditions.push("not(debug_assertions)".to_owned());
        }
        format!("cfg(all({}))", conditions.join(", "))
    }

    /// Whether the function has this qualifier.
    fn is(&self, qualifier: &str) -> bool {
        let words = self.side.signature.split_whitespace();
        words.take_while(|&it| it != "fn").any(|it| it == qualifier)
    }

    fn body(&self, form: Form) -> Written {
        let (side, example) = (&self.side, self.example);
        let path = Vec::from_iter(self.pair.path.split("::").map(str::to_owned));
        let is_free = self.placement == Placement::Free;
        let names = Names {
            form,
            crate_name: self.invocation.crate_name(),
            modules: &path[..path.len().saturating_sub(if is_free { 1 } else { 2 })],
            declarations: &self.declarations,
        };
        let mut writer = Writer::new(names, example);
        let has_expressions = side.result_map.is_some()
            || self.record.outputs.iter().any(|it| it.map.is_some())
            || !(side.globals.is_empty() && self.record.with.is_empty());
        if !(is_free && form.has_paths) || has_expressions {
            writer.lines = writer.names.imports();
        }
        let turbofish = self.instantiate(&mut writer).map_err(|it| it.to_string())?;

        let mut arguments = Vec::new();
        for (parameter, datum) in side.parameters.iter().zip(&example.arguments) {
            let (ty, mut value) = (&parameter.ty, writer.value(&parameter.ty, datum)?);
            if !matches!(&ty.kind, keq_ir::TypeKind::Pointer(it) if !it.owned) && !is_callback(ty) {
                let name = writer.fresh(&parameter.name);
                let line = format!("let {name}{} = {value};", annotation(ty));
                writer.lines.push(line);
                value = name;
            }
            arguments.push(value);
        }
        let globals = side.globals.iter();
        let globals = Vec::from_iter(globals.map(|it| (self.translate(&writer, &it.name), &it.ty)));
        for ((name, ty), datum) in globals.iter().zip(&example.globals) {
            let line = match writer.names.wrapper(ty).filter(|it| it.is_atomic) {
                Some(it) => format!(
                    "{name}.store({}, {ORDER});",
                    writer.value(&it.inner, datum)?
                ),
                None => format!("unsafe {{ {name} = {} }};", writer.value(ty, datum)?),
            };
            writer.lines.push(line);
        }

        let callee = match &self.placement {
            Placement::Associated {
                qualifier,
                self_path,
                ..
            } => {
                let is_plain = qualifier.split_whitespace().all(|word| word != "as");
                let owner = self.translate(&writer, if is_plain { self_path } else { qualifier });
                format!("{owner}::{}", identifier(&path[path.len() - 1]))
            }
            _ => writer.names.item(&path),
        };
        let call = self.guarded(format!("{callee}{turbofish}({})", arguments.join(", ")));
        let result = writer.fresh("result");
        writer.lines.push(format!("let {result} = {call};"));

        if let Some(expected) = &example.expected {
            let before = writer.lines.len();
            writer.assert_calls();
            let outputs = self.record.outputs.iter().zip(&side.outputs.values);
            for ((written, output), datum) in outputs.zip(&expected.outputs) {
                let value = match &written.map {
                    Some(map) => {
                        let chosen = |function| format!("Some(&{result}).and_then({function})");
                        format!(
                            "({}).as_ref()",
                            self.applied(&writer, map, &arguments, chosen)
                        )
                    }
                    None => payload(&result, &side.call.ty),
                };
                writer.assert_output(&written.name, &value, output, datum)?;
            }
            if let Some(map) = &side.result_map {
                let mapped = |function| format!("Some({result}).map({function}).unwrap()");
                let value = self.applied(&writer, &map.text, &arguments, mapped);
                let line = format!("let {result}{} = {value};", annotation(&map.ty));
                writer.lines.push(line);
            }
            let ty = &side.result_map.as_ref().unwrap_or(&side.call).ty;
            writer.assert(&result, ty, &expected.result)?;
            writer.assert_buffers(&expected.buffers)?;
            for ((name, ty), datum) in globals.iter().zip(&expected.globals) {
                let mut place = name.clone();
                if !writer.names.wrapper(ty).is_some_and(|it| it.is_atomic) {
                    let variable = writer.fresh(name);
                    let reference = format!("unsafe {{ &*std::ptr::addr_of!({name}) }}");
                    writer.lines.push(format!("let {variable} = {reference};"));
                    place = format!("(*{variable})");
                }
                writer.assert(&place, ty, datum)?;
            }
            if writer.lines.len() == before {
                writer.lines.push("// It only has to return.".to_owned());
            }
        }
        Ok(writer.lines.join("\n") + "\n")
    }

    /// Declares what `with` gives. Returns what follows the function's name in a call.
    fn instantiate(&self, writer: &mut Writer) -> syn::Result<String> {
        let Some(instance) = self.record.instance() else {
            return Ok(String::new());
        };
        let instance: keq_entries::Instance = syn::parse_str(&instance)?;
        let own = syn::parse_str::<syn::Signature>(&self.record.signature)?.generics;
        for item in instance.declarations(&[&syn::parse_str(&self.placement.generics())?, &own])? {
            let line = self.translate(writer, &item.to_string());
            writer
                .lines
                .push(line.replace(" ;", ";").replace(" : ", ": "));
        }
        Ok(instance.turbofish(&own).to_string().replace(' ', ""))
    }

    /// What `apply` makes of an option's closure, which sees the parameters under their own names.
    fn applied(
        &self,
        writer: &Writer,
        text: &str,
        arguments: &[String],
        apply: impl Fn(String) -> String,
    ) -> String {
        let mut mentioned = Vec::new();
        let function = writer.names.translate(text, &mut |word| {
            let mut parameters = self.side.parameters.iter().zip(arguments);
            let name = if word == "self" { "this" } else { word };
            match parameters.find(|(it, _)| identifier(&it.name) == word) {
                Some((_, value)) => {
                    let binding = (name.to_owned(), value.as_str());
                    if name != value && !mentioned.contains(&binding) {
                        mentioned.push(binding);
                    }
                    Some(name.to_owned())
                }
                None => self.self_type(word),
            }
        });
        let bindings = mentioned.iter();
        let bindings = bindings.map(|(name, value)| format!("let {name} = {value}; "));
        let mut value = self.guarded(apply(function));
        if !mentioned.is_empty() {
            value = format!("{{ {}{value} }}", String::from_iter(bindings));
        }
        value
    }

    fn translate(&self, writer: &Writer, text: &str) -> String {
        (writer.names).translate(text, &mut |word| self.self_type(word))
    }

    /// What `word` stands for, if it is `Self`.
    fn self_type(&self, word: &str) -> Option<String> {
        match &self.placement {
            Placement::Associated { self_path, .. } if word == "Self" => Some(self_path.clone()),
            _ => None,
        }
    }

    fn guarded(&self, expression: String) -> String {
        match self.is("unsafe") {
            true => format!("unsafe {{ {expression} }}"),
            false => expression,
        }
    }
}

fn annotation(ty: &keq_ir::Type) -> String {
    match is_primitive(ty) {
        true => format!(": {}", ty.name),
        false => String::new(),
    }
}

fn reference(pair: &Pair) -> String {
    match &pair.reference {
        Reference::C(c) => format!("{}:{}", c.file, c.function),
        Reference::Rust { path } => path.clone(),
    }
}
