//! The record that a survey leaves on a function or a type: a marker, then JSON.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::Span;
use syn::ext::IdentExt;

use crate::function::Function;
use crate::options::{Options, Reach, Reference, Returns, Setting};
use crate::text::{self, written};

/// The number changes whenever records, plans or entries change their form.
const MARKER: &str = "keq-record 2 ";
const TYPE_MARKER: &str = "keq-type 2 ";

pub struct Record {
    pub number: usize,
    /// Of all else in the record. A plan repeats it, and so cannot be taken for another use's.
    pub digest: u64,
    pub text: String,
}

impl Record {
    pub fn new(number: usize, function: &Function, options: &Options) -> Self {
        Self::of(MARKER, number, fields(function, options))
    }

    /// That of the pair which `drop` makes.
    pub fn of_destructor(number: usize, function: &Function, options: &Options) -> Self {
        let mut fields = fields(function, options);
        // Its tokens were never written, so their places say nothing of the spaces between them.
        fields.retain(|it| it.0 != "signature");
        fields.push(("signature", string("fn drop(self)")));
        fields.push(("is_destructor", true.to_string()));
        Self::of(MARKER, number, fields)
    }

    pub fn of_type(number: usize, fields: Vec<(&'static str, String)>) -> Self {
        Self::of(TYPE_MARKER, number, fields)
    }

    fn of(marker: &str, number: usize, mut fields: Vec<(&'static str, String)>) -> Self {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(&fields);
        fields.extend([
            ("number", number.to_string()),
            ("digest", digest.to_string()),
        ]);
        Self {
            number,
            digest,
            text: format!("{marker}{}", object(fields)),
        }
    }
}

fn fields(function: &Function, options: &Options) -> Vec<(&'static str, String)> {
    let parameters = function.parameters.iter().enumerate();
    let parameters = parameters.map(|(index, parameter)| {
        let reach = options.reaches.iter().find(|(own, _)| *own == index);
        let reach = reach.map(|(_, reach)| match reach {
            Reach::Elements(count) => object([("elements", string(&written(count)))]),
            Reach::NulTerminated => string("nul_terminated"),
        });
        object([
            ("name", string(&parameter.name(index))),
            ("reach", optional(reach)),
        ])
    });
    let reference = match &options.reference {
        Reference::C { file, function } => ("c", array([string(file), string(function)])),
        Reference::Rust(path) => ("rust", string(&written(path))),
    };
    let returns = options.returns.as_ref().map(|returns| match returns {
        Returns::Ignore => string("ignore"),
        Returns::Map(map) => object([("map", string(&written(map)))]),
    });
    let requires = options.requires.as_ref().map(|e| string(&written(e)));
    let c_args =
        (options.c_args.as_ref()).map(|all| array(all.iter().map(|e| string(&written(e)))));
    let globals = (options.globals.iter())
        .map(|(theirs, own)| array([string(&written(theirs)), string(&written(own))]));
    let outputs = options.outputs.iter().map(|output| {
        let text =
            |given: &Option<syn::Expr>| optional(given.as_ref().map(|e| string(&written(e))));
        object([
            ("name", string(&output.name.unraw().to_string())),
            ("capacity", text(&output.capacity)),
            ("map", text(&output.map)),
        ])
    });
    // Not the body's place, which an earlier attribute's entries may have changed.
    let last = function
        .head
        .clone()
        .into_iter()
        .last()
        .filter(|_| !function.is_generic());
    let last_line = last.map(|it| text::end(it.span()).0.to_string());
    let name = |&index: &usize| string(&function.parameters[index].name(index));
    let names = |group: &Vec<usize>| array(group.iter().map(name));
    vec![
        ("function", string(&function.name())),
        ("signature", string(&written(&function.signature))),
        ("place", place(function.signature.ident.span())),
        ("signature_end", optional(last_line)),
        ("attribute", place(Span::call_site())),
        ("parameters", array(parameters)),
        ("reference", object([reference])),
        ("requires", optional(requires)),
        ("returns", optional(returns)),
        ("c_args", optional(c_args)),
        ("outputs", array(outputs)),
        ("with", instance(options)),
        ("disjoint", array(options.disjoint.iter().map(names))),
        ("globals", array(globals)),
        ("settings", settings(options)),
    ]
}

pub fn instance(options: &Options) -> String {
    let with = options.instance.texts();
    array(with.map(|(name, value)| array([string(&name), string(&value)])))
}

pub fn settings(options: &Options) -> String {
    object(options.settings.iter().map(|(name, setting)| {
        let value = match setting {
            Setting::Text(text) => string(text),
            Setting::List(items) => array(items.iter().map(|item| string(item))),
            Setting::Number(number) => number.to_string(),
        };
        (*name, value)
    }))
}

pub fn place(span: Span) -> String {
    let (line, column) = text::start(span);
    object([
        ("file", string(&text::file(span))),
        ("line", line.to_string()),
        ("column", column.to_string()),
        ("last_line", text::end(span).0.to_string()),
    ])
}

// Every user's build compiles this crate, which is why it has no JSON library.

pub fn string(text: &str) -> String {
    let mut json = String::from('"');
    for character in text.chars() {
        if character < ' ' || character == '"' || character == '\\' {
            let _ = write!(json, "\\u{:04x}", u32::from(character));
        } else {
            json.push(character);
        }
    }
    json + "\""
}

pub fn optional(value: Option<String>) -> String {
    value.unwrap_or_else(|| "null".to_owned())
}

pub fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let fields = fields.into_iter();
    let fields = fields.map(|(name, value)| format!("{}:{value}", string(name)));
    format!("{{{}}}", Vec::from_iter(fields).join(","))
}
