//! `#[keq(…)]` on the fields and variants of a type with `represents`.

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Data, Error, Expr, Fields, Lit, LitStr, Token, UnOp};

use crate::record::string;
use crate::{expression, options, size};

/// Each option, an example of it for messages, and its field in the record.
const OPTIONS: [(&str, &str, &str); 14] = [
    ("c", "c = \"buf\"", "member"),
    ("len", "len = \"fill\"", "length"),
    ("cap", "cap = \"room\"", "capacity"),
    ("end", "end = \"finish\"", "end"),
    ("nul", "nul", "has_nul"),
    ("start", "start = \"head\"", "start"),
    ("next", "next = \"next\"", "next"),
    ("item", "item = \"value\"", "item"),
    ("prev", "prev = \"prev\"", "previous"),
    ("last", "last = \"tail\"", "last"),
    ("reversed", "reversed", "is_reversed"),
    ("none", "none = -1", "none"),
    ("tag", "tag = \"V_INT\"", "tag"),
    ("skip", "skip", "is_skipped"),
];

const OF_LISTS: [&str; 4] = ["item", "prev", "last", "reversed"];

/// An option, and those that cannot stand beside it.
const CONFLICTS: [(&str, &[&str]); 5] = [
    ("end", &["len", "start"]),
    ("start", &["nul"]),
    ("next", &["cap", "end", "nul", "start"]),
    ("none", &["len", "cap", "end", "nul", "start", "next"]),
    (
        "skip",
        &["c", "len", "cap", "end", "nul", "start", "next", "none"],
    ),
];

/// A field or a variant that has options.
pub struct Part {
    /// A variant's field is `Variant.field`.
    pub name: String,
    /// Each field of the record, and its value as JSON.
    pub options: Vec<(&'static str, String)>,
}

fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("keq")
}

/// Removes the options, and says whether there were any.
pub fn strip(data: &mut Data) -> bool {
    let all: Vec<&mut Vec<Attribute>> = match data {
        Data::Struct(own) => own.fields.iter_mut().map(|it| &mut it.attrs).collect(),
        Data::Union(own) => (own.fields.named.iter_mut().map(|it| &mut it.attrs)).collect(),
        Data::Enum(own) => (own.variants.iter_mut())
            .flat_map(|it| (it.fields.iter_mut().map(|it| &mut it.attrs)).chain([&mut it.attrs]))
            .collect(),
    };
    let removed = all.into_iter().map(|attributes| {
        let before = attributes.len();
        attributes.retain(|it| !is_ours(it));
        before - attributes.len()
    });
    removed.sum::<usize>() > 0
}

pub fn read(data: &Data) -> syn::Result<Vec<Part>> {
    let mut parts = Vec::new();
    match data {
        Data::Struct(own) => add_fields(&own.fields, "", &mut parts)?,
        Data::Union(_) => {}
        Data::Enum(own) => {
            for variant in &own.variants {
                let (name, at) = (variant.ident.unraw().to_string(), variant.ident.span());
                let given = add(&name, &variant.attrs, at, &mut parts)?;
                if let Some((_, at)) = given.iter().find(|it| it.0 == "skip") {
                    return Err(Error::new(*at, "`skip` is for a field, not a variant"));
                }
                if given.iter().all(|it| it.0 != "tag") {
                    let message = format!(
                        "say which C constant stands for `{name}`, as in `#[keq(tag = \"V_INT\")]`"
                    );
                    return Err(Error::new(at, message));
                }
                if let Some((other, at)) = given.iter().find(|it| it.0 != "tag")
                    && (variant.fields.is_empty() || variant.fields.len() > 1 && *other != "c")
                {
                    let message = format!("`{other}` is for a field, or a variant that has one");
                    return Err(Error::new(*at, message));
                }
                add_fields(&variant.fields, &format!("{name}."), &mut parts)?;
            }
        }
    }
    Ok(parts)
}

fn add_fields(fields: &Fields, prefix: &str, parts: &mut Vec<Part>) -> syn::Result<()> {
    let mut may_shift = false;
    for (index, field) in fields.iter().enumerate() {
        let name = (field.ident.as_ref()).map_or(index.to_string(), |it| it.unraw().to_string());
        let at = syn::spanned::Spanned::span(field);
        let given = add(&format!("{prefix}{name}"), &field.attrs, at, parts)?;
        if let Some((_, at)) = given.iter().find(|it| it.0 == "tag") {
            return Err(Error::new(*at, "`tag` is for a variant, not a field"));
        }
        if may_shift && !given.is_empty() {
            let message = "a `cfg` before this field may change its number; name the fields";
            return Err(Error::new(at, message));
        }
        may_shift |=
            field.ident.is_none() && field.attrs.iter().any(|it| it.path().is_ident("cfg"));
    }
    Ok(())
}

/// Returns the name and place of each option among the `attributes`.
fn add(
    name: &str,
    attributes: &[Attribute],
    at: Span,
    parts: &mut Vec<Part>,
) -> syn::Result<Vec<(&'static str, Span)>> {
    let (mut given, mut options) = (Vec::new(), Vec::new());
    let known = OPTIONS.map(|(name, example, _)| (name, example));
    for attribute in attributes.iter().filter(|it| is_ours(it)) {
        size::limit(
            attribute.meta.require_list()?.tokens.clone(),
            "the attribute",
        )?;
        attribute.parse_args_with(|input: ParseStream| {
            while !input.is_empty() {
                let seen = Vec::from_iter(given.iter().map(|it: &(_, _)| it.0));
                let (option, example, at) = options::name(input, &known, &seen)?;
                let value = value(option, input)
                    .map_err(|error| options::miswritten(option, example, error.span()))?;
                given.push((option, at));
                let field = OPTIONS.iter().find(|it| it.0 == option);
                options.extend(field.map(|it| (it.2, value)));
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        })?;
    }
    require_agreement(&given)?;
    match parts.iter().find(|it| it.name == name) {
        Some(other) if other.options != options => {
            let message = format!("each `{name}` must have the same options, whatever its `cfg`");
            return Err(Error::new(at, message));
        }
        None if !options.is_empty() => parts.push(Part {
            name: name.to_owned(),
            options,
        }),
        _ => {}
    }
    Ok(given)
}

fn require_agreement(given: &[(&str, Span)]) -> syn::Result<()> {
    let has = |name: &str| given.iter().any(|it| it.0 == name);
    for &(name, at) in given {
        if OF_LISTS.contains(&name) && !has("next") {
            let message = format!("`{name}` is for a linked list, which needs `next`");
            return Err(Error::new(at, message));
        }
        if let Some((other, _)) = (CONFLICTS.iter()).find(|it| has(it.0) && it.1.contains(&name)) {
            let message = format!("`{name}` does not go with `{other}`");
            return Err(Error::new(at, message));
        }
    }
    Ok(())
}

/// As JSON.
fn value(option: &str, input: ParseStream) -> syn::Result<String> {
    Ok(string(&match option {
        "nul" | "reversed" | "skip" => return Ok(true.to_string()),
        "none" | "tag" => constant(input)?,
        "len" | "cap" if input.peek(syn::LitInt) => constant(input)?,
        "len" | "cap" => {
            let text = c_text(input)?;
            let member = text.strip_prefix("self->").filter(|it| is_path(it));
            member.unwrap_or(&text).to_owned()
        }
        _ => member_path(input)?,
    }))
}

/// A string that holds some C.
pub fn c_text(input: ParseStream) -> syn::Result<String> {
    let literal: LitStr = input.parse()?;
    match literal.value().trim() {
        "" => Err(Error::new(literal.span(), "it is empty")),
        text => Ok(text.to_owned()),
    }
}

/// `as.pair`, with or without quotes.
pub fn member_path(input: ParseStream) -> syn::Result<String> {
    let at = input.span();
    if input.peek(LitStr) {
        return Some(c_text(input)?)
            .filter(|it| is_path(it))
            .ok_or_else(|| Error::new(at, "it is no member"));
    }
    let mut path = input.call(Ident::parse_any)?.unraw().to_string();
    while input.parse::<Token![.]>().is_ok() {
        path = format!("{path}.{}", input.call(Ident::parse_any)?.unraw());
    }
    Ok(path)
}

/// An integer constant as C writes it, from a string, a C name, or a number as Rust writes it.
fn constant(input: ParseStream) -> syn::Result<String> {
    if input.peek(LitStr) {
        return c_text(input);
    }
    let written: Expr = input.parse()?;
    if let Expr::Path(path) = expression::ungrouped(&written)
        && let Some(name) = path.path.get_ident()
    {
        return Ok(name.unraw().to_string());
    }
    match number(&written) {
        Some(value) if value == i64::MIN.into() => Ok(format!("{} - 1", value + 1)),
        Some(value) if i64::try_from(value).is_ok() => Ok(value.to_string()),
        Some(value) if u64::try_from(value).is_ok() => Ok(format!("{value}u")),
        _ => Err(Error::new_spanned(written, "it is no number")),
    }
}

fn number(written: &Expr) -> Option<i128> {
    match expression::ungrouped(written) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            Lit::Byte(byte) => Some(byte.value().into()),
            Lit::Char(character) => Some(u32::from(character.value()).into()),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            number(&unary.expr)?.checked_neg()
        }
        Expr::Path(path) => {
            let names = Vec::from_iter(path.path.segments.iter().map(|it| it.ident.to_string()));
            let [ty, limit] = &names[..] else { return None };
            let (sign, bits) = ty.split_at_checked(1)?;
            let bits = match bits {
                "8" | "16" | "32" | "64" => bits.parse().ok()?,
                "size" => 64_u32,
                _ => return None,
            };
            match (sign, limit.as_str()) {
                ("u", "MAX") => Some((1 << bits) - 1),
                ("i", "MAX") => Some((1 << (bits - 1)) - 1),
                ("i", "MIN") => Some(-1 << (bits - 1)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn is_path(text: &str) -> bool {
    text.split('.').all(is_identifier)
}

pub fn is_identifier(text: &str) -> bool {
    (text.chars()).all(|it| it.is_alphanumeric() || it == '_' || it == '$')
        && text.starts_with(|first: char| !first.is_ascii_digit())
}
