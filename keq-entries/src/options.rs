//! The attribute's arguments.

use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprPath, LitInt, LitStr, Token, Type, bracketed, parenthesized, token};

use crate::function::{Binding, Function};
use crate::instance::Instance;
use crate::output::Output;
use crate::size;

/// Each option, and an example of it for messages.
pub const OPTIONS: [(&str, &str); 19] = [
    ("requires", "requires = n <= 16"),
    ("c_requires", "c_requires = \"n >= 0\""),
    ("domain", "domain = \"common\""),
    ("c_args", "c_args = (buf, buf.len())"),
    ("returns", "returns = |r| r.unwrap_or(-1)"),
    ("out", "out(q)"),
    ("with", "with(T = u32, N = 4)"),
    ("len", "len(p = n)"),
    ("nul_terminated", "nul_terminated(s)"),
    ("disjoint", "disjoint(to, from)"),
    ("globals", "globals(seed = SEED)"),
    ("c_flags", "c_flags = [\"-fwrapv\"]"),
    ("c_sources", "c_sources = [\"util.c\"]"),
    ("c_package", "c_package = \"libz-sys\""),
    ("c_ub", "c_ub = \"exclude\""),
    ("ignores", "ignores(errno, exit_status)"),
    ("hint", "hint = \"c.i == rust.n\""),
    ("unwind", "unwind = 300"),
    ("timeout", "timeout = 120"),
];

/// The options that make no sense without a C file.
const C_ONLY: [&str; 5] = ["c_requires", "c_flags", "c_sources", "c_package", "out"];

/// What `ignores` can leave out.
const EFFECTS: [&str; 4] = ["errno", "stdout", "stderr", "exit_status"];

pub struct Options {
    pub reference: Reference,
    pub requires: Option<Expr>,
    pub c_args: Option<Vec<Expr>>,
    pub returns: Option<Returns>,
    pub outputs: Vec<Output>,
    pub instance: Instance,
    /// Where `with` is written.
    pub with: Option<Span>,
    /// By the index of the parameter.
    pub reaches: Vec<(usize, Reach)>,
    /// For each `disjoint`, the indices of its parameters.
    pub disjoint: Vec<Vec<usize>>,
    /// The reference's global, then the function's own.
    pub globals: Vec<(ExprPath, ExprPath)>,
    /// The options that the attribute only hands on, by name.
    pub settings: Vec<(&'static str, Setting)>,
}

pub enum Reference {
    C { file: String, function: String },
    Rust(ExprPath),
}

pub enum Returns {
    Ignore,
    Map(Box<Expr>),
}

pub enum Reach {
    Elements(Box<Expr>),
    NulTerminated,
}

pub enum Setting {
    Text(String),
    List(Vec<String>),
    Number(u32),
}

impl Options {
    pub fn new(reference: Reference) -> Self {
        Self {
            reference,
            requires: None,
            c_args: None,
            returns: None,
            outputs: Vec::new(),
            instance: Instance::default(),
            with: None,
            reaches: Vec::new(),
            disjoint: Vec::new(),
            globals: Vec::new(),
            settings: Vec::new(),
        }
    }

    pub fn parse(arguments: TokenStream, function: &Function) -> syn::Result<Self> {
        size::limit(arguments.clone(), "the attribute")?;
        let parser = |input: ParseStream| {
            let mut options = Self::new(reference(input, function)?);
            each(input, &OPTIONS, |name, example, at| {
                if matches!(options.reference, Reference::Rust(_)) && C_ONLY.contains(&name) {
                    let message =
                        format!("`{name}` needs a C reference, and this one is a Rust function");
                    return Err(Error::new(at, message));
                }
                options.option_value(name, example, input, function)
            })?;
            (options.instance).check(&function.signature.generics, options.with)?;
            Ok(options)
        };
        parser.parse2(arguments)
    }

    pub fn option_value(
        &mut self,
        name: &'static str,
        example: &str,
        input: ParseStream,
        function: &Function,
    ) -> syn::Result<()> {
        let start = input.span();
        let wrong = |at: Span| miswritten(name, example, at);
        let reworded = |error: Error| wrong(error.span());
        match name {
            "requires" if input.peek(LitStr) && ends_after_one_token(input) => {
                let message = "`requires` is a Rust expression, without quotes; \
                               a condition in C goes in `c_requires`";
                return Err(Error::new(start, message));
            }
            "requires" => self.requires = Some(input.parse()?),
            "c_args" if input.peek(token::Paren) => self.c_args = Some(list(input, Expr::parse)?),
            "c_args" => return Err(wrong(start)),
            "returns" => {
                self.returns = Some(match input.parse()? {
                    Expr::Path(word) if word.path.is_ident("ignore") => Returns::Ignore,
                    Expr::Closure(closure) if closure.inputs.len() != 1 => {
                        let message = "`returns` takes one argument: the function's result";
                        return Err(Error::new_spanned(closure, message));
                    }
                    Expr::Lit(_) => return Err(wrong(start)),
                    map => Returns::Map(map.into()),
                });
            }
            "out" => {
                for output in list(input, Output::parse)? {
                    self.add_output(output, function)?;
                }
                if self.outputs.is_empty() {
                    return Err(wrong(start));
                }
            }
            "with" => {
                let content;
                parenthesized!(content in input);
                if content.is_empty() {
                    return Err(wrong(start));
                }
                (self.instance, self.with) = (content.parse()?, Some(start));
            }
            "len" => {
                for (pointer, count) in list(input, assignment::<Ident, Expr>).map_err(reworded)? {
                    self.add_reach(&pointer, Reach::Elements(count.into()), function)?;
                }
            }
            "nul_terminated" => {
                for pointer in list(input, Ident::parse).map_err(reworded)? {
                    self.add_reach(&pointer, Reach::NulTerminated, function)?;
                }
            }
            "disjoint" => {
                let mut group = Vec::new();
                for pointer in list(input, Ident::parse).map_err(reworded)? {
                    let index = position(&pointer, function)?;
                    if group.contains(&index) {
                        let message = format!("`{pointer}` is not apart from itself");
                        return Err(Error::new(pointer.span(), message));
                    }
                    group.push(index);
                }
                if group.is_empty() {
                    return Err(wrong(start));
                }
                self.disjoint.push(group);
            }
            "ignores" => {
                let effects = list(input, Ident::parse).map_err(reworded)?;
                if let Some(other) = effects.iter().find(|it| !EFFECTS.iter().any(|e| *it == e)) {
                    let message = unknown("effect", other, &EFFECTS.map(str::to_owned));
                    return Err(Error::new(other.span(), message));
                }
                let effects = effects.iter().map(Ident::to_string).collect();
                self.settings.push((name, Setting::List(effects)));
            }
            "globals" => {
                for (theirs, own) in list(input, assignment).map_err(reworded)? {
                    self.add_global(theirs, own)?;
                }
            }
            _ => {
                let setting = setting(name, input).map_err(reworded)?;
                self.settings.push((name, setting));
            }
        }
        Ok(())
    }

    fn add_output(&mut self, output: Output, function: &Function) -> syn::Result<()> {
        let name = output.name.unraw();
        let fail = |message: String| Err(Error::new(output.name.span(), message));
        if self.outputs.iter().any(|it| it.name.unraw() == name) {
            return fail(format!("`{name}` is given twice"));
        }
        if output.map.is_none() && matches!(function.signature.output, syn::ReturnType::Default) {
            return fail(format!("the function has no result for `{name}` to equal"));
        }
        self.outputs.push(output);
        Ok(())
    }

    fn add_reach(&mut self, pointer: &Ident, reach: Reach, function: &Function) -> syn::Result<()> {
        let fail = |message: String| Err(Error::new(pointer.span(), message));
        let index = position(pointer, function)?;
        if matches!(function.parameters[index].ty, Some(Type::Reference(_))) {
            return fail(format!(
                "`{pointer}` is a reference, so its type says how far it reaches; \
                 limit a slice's length with `requires`"
            ));
        }
        if self.reaches.iter().any(|(other, _)| *other == index) {
            return fail(format!("the reach of `{pointer}` is given twice"));
        }
        self.reaches.push((index, reach));
        Ok(())
    }

    fn add_global(&mut self, theirs: ExprPath, own: ExprPath) -> syn::Result<()> {
        use crate::text::written;
        if matches!(self.reference, Reference::C { .. }) && theirs.path.get_ident().is_none() {
            let message = "the C global comes first, as in `globals(seed = SEED)`";
            return Err(Error::new_spanned(theirs, message));
        }
        for (other_theirs, other_own) in &self.globals {
            for (new, old) in [(&theirs, other_theirs), (&own, other_own)] {
                if written(new) == written(old) {
                    let message = format!("`{}` is bound twice", written(new));
                    return Err(Error::new_spanned(new, message));
                }
            }
        }
        self.globals.push((theirs, own));
        Ok(())
    }
}

/// Has `read_value` read each option that follows a comma, given its [`name`].
pub fn each(
    input: ParseStream,
    known: &[(&'static str, &'static str)],
    mut read_value: impl FnMut(&'static str, &'static str, Span) -> syn::Result<()>,
) -> syn::Result<()> {
    let mut seen = Vec::new();
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if input.is_empty() {
            break;
        }
        let (name, example, at) = name(input, known, &seen)?;
        seen.push(name);
        read_value(name, example, at)?;
    }
    Ok(())
}

/// Reads an option's name, and its `=` if it takes one. Returns the name, its example and its place.
pub fn name(
    input: ParseStream,
    known: &[(&'static str, &'static str)],
    seen: &[&str],
) -> syn::Result<(&'static str, &'static str, Span)> {
    let written = input.call(Ident::parse_any).map_err(|error| {
        let message = format!("expected an option, such as `{}`", known[0].1);
        Error::new(error.span(), message)
    })?;
    let fail = |message: String| Err(Error::new(written.span(), message));
    let Some(&(name, example)) = known.iter().find(|(name, _)| written == name) else {
        let names = Vec::from_iter(known.iter().map(|&(name, _)| name.to_owned()));
        return fail(unknown("option", &written, &names));
    };
    let takes_list = example.starts_with(&format!("{name}("));
    if seen.contains(&name) && name != "disjoint" {
        let remedy = match name {
            "requires" | "c_requires" | "invariant" | "c_invariant" => {
                "join the conditions with `&&`"
            }
            "c_flags" | "c_sources" => "join the lists",
            "with" => "for another instance, repeat the attribute",
            "hint" => "give a list: `hint = [\"…\", \"…\"]`",
            _ if takes_list => "join the lists",
            _ => "keep one",
        };
        return fail(format!("`{name}` is given twice; {remedy}"));
    }
    let has_ended = || input.is_empty() || input.peek(Token![,]);
    let well_formed = match example {
        _ if takes_list => input.peek(token::Paren),
        _ if example == name => has_ended(),
        _ => input.parse::<Token![=]>().is_ok() && !has_ended(),
    };
    match well_formed {
        true => Ok((name, example, written.span())),
        false => Err(miswritten(name, example, written.span())),
    }
}

pub fn miswritten(name: &str, example: &str, at: Span) -> Error {
    Error::new(at, format!("`{name}` is written like `{example}`"))
}

fn position(name: &Ident, function: &Function) -> syn::Result<usize> {
    function.position(name).ok_or_else(|| {
        let names: Vec<String> = (function.parameters.iter().enumerate())
            .filter(|(_, parameter)| matches!(parameter.binding, Binding::Name(_)))
            .map(|(index, parameter)| parameter.name(index))
            .collect();
        Error::new(name.span(), unknown("parameter", name, &names))
    })
}

fn reference(input: ParseStream, function: &Function) -> syn::Result<Reference> {
    let start = input.span();
    let missing = || {
        let message = "expected the reference first: a C file such as `\"legacy.c\"`, \
                       or the path of a Rust function";
        Error::new(start, message)
    };
    if input.peek(LitStr) {
        let file = input.parse::<LitStr>()?.value();
        if !(input.peek(Token![,]) && input.peek2(LitStr)) {
            let function = function.name();
            return Ok(Reference::C { file, function });
        }
        input.parse::<Token![,]>()?;
        let function = input.parse::<LitStr>()?.value();
        return Ok(Reference::C { file, function });
    }
    let path = input.parse().map_err(|_| missing())?;
    if input.is_empty() || input.peek(Token![,]) {
        Ok(Reference::Rust(path))
    } else {
        Err(missing())
    }
}

fn setting(name: &str, input: ParseStream) -> syn::Result<Setting> {
    match name {
        "hint" if input.peek(LitStr) => Ok(Setting::List(vec![input.parse::<LitStr>()?.value()])),
        "c_flags" | "c_sources" | "hint" => {
            let content;
            bracketed!(content in input);
            let items = Punctuated::<LitStr, Token![,]>::parse_terminated(&content)?;
            Ok(Setting::List(items.iter().map(LitStr::value).collect()))
        }
        "unwind" | "timeout" => {
            let literal: LitInt = input.parse()?;
            match literal.base10_parse()? {
                0 => Err(Error::new(literal.span(), "no budget")),
                number => Ok(Setting::Number(number)),
            }
        }
        _ => {
            let literal: LitStr = input.parse()?;
            let text = literal.value();
            let allowed = match name {
                "domain" => text == "common",
                "c_ub" => text == "exclude" || text == "deny",
                _ => !text.trim().is_empty(),
            };
            if allowed {
                Ok(Setting::Text(text))
            } else {
                Err(Error::new(literal.span(), "no such value"))
            }
        }
    }
}

pub fn list<T>(input: ParseStream, item: fn(ParseStream) -> syn::Result<T>) -> syn::Result<Vec<T>> {
    let content;
    parenthesized!(content in input);
    Ok(Vec::from_iter(content.parse_terminated(item, Token![,])?))
}

fn assignment<L: Parse, R: Parse>(input: ParseStream) -> syn::Result<(L, R)> {
    let left = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok((left, input.parse()?))
}

pub fn ends_after_one_token(input: ParseStream) -> bool {
    let rest = input.cursor().token_tree();
    rest.is_some_and(|(_, rest)| rest.eof()) || input.peek2(Token![,])
}

/// Says that `written` is none of `known`, and which of them may have been meant.
pub fn unknown(kind: &str, written: &Ident, known: &[String]) -> String {
    let written = written.unraw().to_string();
    let nearest = known
        .iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&written, name), name))
        .filter(|(likeness, _)| *likeness > 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let help = match nearest {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("there are `{}`", known.join("`, `")),
    };
    format!("unknown {kind} `{written}`; {help}")
}
