//! `represents`: how a struct or an enum stands for a C type.

mod parts;

use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Data, DeriveInput, Error, Expr, LitStr, Token};

use self::parts::{Part, member_path};
use crate::function::Function;
use crate::options::{self, Options, Reference, list};
use crate::plan::{Owner, Plan};
use crate::record::{self, Record, array, object, optional, string};
use crate::text::written;
use crate::{entries, size};

/// Each option of a type's own, and an example of it for messages.
const OPTIONS: [(&str, &str); 6] = [
    ("invariant", "invariant = self.at < self.slots.len()"),
    ("c_invariant", "c_invariant = \"self->at < self->size\""),
    ("c_fields", "c_fields(mask = self.slots.len() - 1)"),
    ("c_ignores", "c_ignores(calls)"),
    ("drop", "drop = \"ring_free\""),
    ("tag", "tag = \"kind\""),
];

/// Those that it shares with a function.
const SHARED: [&str; 10] = [
    "with",
    "c_flags",
    "c_sources",
    "c_package",
    "c_ub",
    "domain",
    "ignores",
    "hint",
    "unwind",
    "timeout",
];

/// A type, and the attribute's arguments.
pub struct Represents {
    item: TokenStream,
    declaration: DeriveInput,
    /// `fn drop(self)`, over which the type's expressions are written too.
    destructor: Function,
    /// Its reference is the C type's file, with the function that `drop` names.
    options: Options,
    c_type: String,
    invariant: Option<Expr>,
    c_invariant: Option<String>,
    derived: Vec<(String, Expr)>,
    ignored: Vec<String>,
    /// Where `drop` is written.
    drop: Option<Span>,
    tag: Option<String>,
    parts: Vec<Part>,
}

impl Represents {
    /// Checks the options, and those of the fields and variants, against the type.
    pub fn parse(arguments: TokenStream, item: &TokenStream) -> syn::Result<Self> {
        size::limit(arguments.clone(), "the attribute")?;
        let declaration = syn::parse2::<DeriveInput>(item.clone()).ok();
        let declaration = (declaration.filter(|it| !matches!(it.data, Data::Union(_))))
            .ok_or_else(|| {
                let message = "`represents` goes on a struct or an enum";
                Error::new(Span::call_site(), message)
            })?;
        let parser = |input: ParseStream| {
            let (file, c_type) = reference(input)?;
            let function = String::new();
            let mut own = Self {
                item: Self::plain(item),
                destructor: Function::parse(&quote!(
                    fn drop(self) {}
                ))?,
                options: Options::new(Reference::C { file, function }),
                c_type,
                invariant: None,
                c_invariant: None,
                derived: Vec::new(),
                ignored: Vec::new(),
                drop: None,
                tag: None,
                parts: parts::read(&declaration.data)?,
                declaration,
            };
            let shared = options::OPTIONS.iter().filter(|it| SHARED.contains(&it.0));
            let known = Vec::from_iter(OPTIONS.iter().chain(shared).copied());
            options::each(input, &known, |name, example, at| {
                match SHARED.contains(&name) {
                    true => (own.options).option_value(name, example, input, &own.destructor),
                    false => own.option_value(name, example, at, input),
                }
            })?;
            own.check()?;
            Ok(own)
        };
        parser.parse2(arguments)
    }

    /// The type as an ordinary build gets it: without the options on its parts, unless a further
    /// `represents` has yet to read them.
    pub fn plain(item: &TokenStream) -> TokenStream {
        let Ok(mut declaration) = syn::parse2::<DeriveInput>(item.clone()) else {
            return item.clone();
        };
        let mut names = (declaration.attrs.iter()).filter_map(|it| it.path().segments.last());
        match !names.any(|it| it.ident == "represents") && parts::strip(&mut declaration.data) {
            true => declaration.into_token_stream(),
            false => item.clone(),
        }
    }

    fn option_value(
        &mut self,
        name: &str,
        example: &str,
        at: Span,
        input: ParseStream,
    ) -> syn::Result<()> {
        let reworded = |error: Error| options::miswritten(name, example, error.span());
        match name {
            "invariant" if input.peek(LitStr) && options::ends_after_one_token(input) => {
                let message = "`invariant` is a Rust expression, without quotes; \
                               a condition in C goes in `c_invariant`";
                return Err(input.error(message));
            }
            "invariant" => self.invariant = Some(input.parse()?),
            "c_invariant" => self.c_invariant = Some(parts::c_text(input).map_err(reworded)?),
            "c_fields" => {
                let field = |input: ParseStream| {
                    let (at, path) = (input.span(), member_path(input)?);
                    input.parse::<Token![=]>()?;
                    Ok((at, path, input.parse::<Expr>()?))
                };
                for (at, path, value) in list(input, field).map_err(reworded)? {
                    self.require_unused(&path, at)?;
                    self.derived.push((path, value));
                }
            }
            "c_ignores" => {
                let field = |input: ParseStream| Ok((input.span(), member_path(input)?));
                for (at, path) in list(input, field).map_err(reworded)? {
                    self.require_unused(&path, at)?;
                    self.ignored.push(path);
                }
            }
            "drop" => {
                let named: LitStr = input.parse().map_err(reworded)?;
                if let Reference::C { function, .. } = &mut self.options.reference {
                    *function = named.value();
                }
                self.drop = Some(at);
                self.destructor = Function::parse(&quote_spanned!(at=> fn drop(self) {}))?;
            }
            _ if matches!(self.declaration.data, Data::Struct(_)) => {
                return Err(Error::new(at, "`tag` is for an enum, and this is a struct"));
            }
            _ => self.tag = Some(member_path(input).map_err(reworded)?),
        }
        Ok(())
    }

    fn require_unused(&self, path: &str, at: Span) -> syn::Result<()> {
        let mut used = self.derived.iter().map(|it| &it.0).chain(&self.ignored);
        match used.any(|it| it == path) {
            true => Err(Error::new(at, format!("`{path}` is given twice"))),
            false => Ok(()),
        }
    }

    fn check(&self) -> syn::Result<()> {
        let (instance, generics) = (&self.options.instance, &self.declaration.generics);
        instance.check(generics, self.options.with)?;
        instance.declarations(&[generics])?;
        if let Data::Enum(own) = &self.declaration.data
            && self.tag.is_none()
            && own.variants.iter().any(|it| !it.fields.is_empty())
        {
            let message = "name the C member that says which variant it is, as in `tag = \"kind\"`";
            return Err(Error::new(Span::call_site(), message));
        }
        Ok(())
    }

    /// What a survey finds on the type: its own record, and that of its destructor's pair, which
    /// has the `number` after it.
    pub fn records(&self, number: usize) -> Vec<String> {
        let all = [self.record(number)].into_iter();
        Vec::from_iter(all.chain(self.destructor_record(number)).map(|it| it.text))
    }

    /// The type, with the entries that the plan in this file has lines for.
    pub fn follow_plan(&self, number: usize, plan: &Path) -> syn::Result<TokenStream> {
        let (name, instance) = (&self.declaration.ident, &self.options.instance);
        let turbofish = instance.turbofish(&self.declaration.generics);
        let declarations = instance.declarations(&[&self.declaration.generics])?;
        let owner = Owner {
            qualifier: TokenStream::new(),
            self_path: quote!(#name #turbofish),
            generics: self.declaration.generics.clone(),
        };
        let planned = |record: &Record| Plan::read(plan, record, &self.destructor);
        let mut entries = TokenStream::new();
        if let Some(plan) = planned(&self.record(number))? {
            let derived = self.derived.iter().map(|it| &it.1);
            let invariant = self.invariant.as_ref();
            entries.extend(entries::of_type(&plan.prefix, &owner, invariant, derived)?);
        }
        if let Some(record) = self.destructor_record(number)
            && let Some(plan) = planned(&record)?
        {
            entries.extend(entries::of_destructor(
                &plan.prefix,
                &owner,
                &self.destructor,
            ));
        }
        let item = &self.item;
        Ok(quote!(#item const _: () = { #(#declarations)* #entries };))
    }

    fn destructor_record(&self, number: usize) -> Option<Record> {
        (self.drop).map(|_| Record::of_destructor(number + 1, &self.destructor, &self.options))
    }

    fn record(&self, number: usize) -> Record {
        let Reference::C { file, .. } = &self.options.reference else {
            unreachable!("a type's reference is in C")
        };
        let text = |given: &Option<String>| optional(given.as_deref().map(string));
        let derived = (self.derived.iter())
            .map(|(path, value)| array([path, &written(value)].map(|it| string(it))));
        let parts = (self.parts.iter())
            .map(|part| array([string(&part.name), object(part.options.iter().cloned())]));
        let name: &Ident = &self.declaration.ident;
        let fields = vec![
            ("name", string(&name.unraw().to_string())),
            ("attribute", record::place(Span::call_site())),
            ("file", string(file)),
            ("c_type", string(&self.c_type)),
            ("invariant", text(&self.invariant.as_ref().map(written))),
            ("c_invariant", text(&self.c_invariant)),
            ("derived", array(derived)),
            ("ignored", array(self.ignored.iter().map(|it| string(it)))),
            ("tag", text(&self.tag)),
            ("parts", array(parts)),
            ("with", record::instance(&self.options)),
            ("settings", record::settings(&self.options)),
        ];
        Record::of_type(number, fields)
    }
}

/// The C file, and the type with single spaces in its name.
fn reference(input: ParseStream) -> syn::Result<(String, String)> {
    let missing = |error: Error| {
        let message = "expected a C file and a type first, as in `\"ring.c\", \"struct ring\"`";
        Error::new(error.span(), message)
    };
    let file: LitStr = input.parse().map_err(missing)?;
    input.parse::<Token![,]>().map_err(missing)?;
    let literal: LitStr = input.parse().map_err(missing)?;
    let name = literal.value();
    let is_keyword = |word: &str| ["struct", "union", "enum"].contains(&word);
    let words = Vec::from_iter(name.split_whitespace());
    match words[..] {
        [ref before @ .., last]
            if before.len() < 2
                && before.iter().all(|it| is_keyword(it))
                && parts::is_identifier(last)
                && !is_keyword(last) =>
        {
            Ok((file.value(), words.join(" ")))
        }
        _ => {
            let message = "a C type is named by its tag, as in `\"struct ring\"`, or by a typedef";
            Err(Error::new(literal.span(), message))
        }
    }
}
