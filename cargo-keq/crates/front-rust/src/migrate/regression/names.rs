//! How a test names what the annotated function's module names.

use std::collections::HashMap;

use keq_dwarf::{DebugInfo, Node};
use keq_ir::{Type, TypeKind};
use proc_macro2::{TokenStream, TokenTree};
use rustc_hash::FxHashSet;

use super::Form;
use crate::migrate::source::identifier;
use crate::survey::is_punct;
use crate::types::{is_marker, name_of};

/// What a [`Type`] leaves out of a declaration.
#[derive(Clone)]
pub struct Declaration {
    /// From its crate on.
    path: Vec<String>,
    /// The position, name and value of each field that only informs the compiler.
    pub markers: Vec<(usize, String, String)>,
}

/// By [`Type::name`].
pub type Declarations = HashMap<String, Declaration>;

/// Those of the types that these are made of.
pub fn declarations<'a>(info: &'a DebugInfo, mut pending: Vec<&'a Node>) -> Declarations {
    let (mut found, mut seen) = (Declarations::new(), FxHashSet::default());
    while let Some(node) = pending.pop() {
        if !seen.insert(node.id) {
            continue;
        }
        pending.extend(info.type_of(node));
        for tag in [
            gimli::DW_TAG_member,
            gimli::DW_TAG_variant_part,
            gimli::DW_TAG_template_type_parameter,
        ] {
            pending.extend(info.children(node, tag));
        }
        // A variant's fields are in a struct of its name, which is no type.
        let variants = info.children(node, gimli::DW_TAG_variant);
        let variants = variants.flat_map(|it| info.children(it, gimli::DW_TAG_member));
        let variants = variants.filter_map(|it| info.type_of(it));
        pending.extend(variants.flat_map(|it| info.children(it, gimli::DW_TAG_member)));

        let path = Vec::from_iter(info.path(node).into_iter().map(str::to_owned));
        if path.len() > 1 && node.size.is_some() {
            let members = info.children(node, gimli::DW_TAG_member).enumerate();
            let markers = members.filter_map(|(position, member)| {
                let path = info.path(info.type_of(member)?);
                let value = is_marker(&path).then(|| format!("std::marker::{}", path[2]))?;
                Some((position, member.name.replace("__", ""), value))
            });
            let markers = markers.collect();
            found.insert(name_of(info, node), Declaration { path, markers });
        }
    }
    found
}

pub struct Names<'a> {
    pub form: Form,
    pub crate_name: &'a str,
    /// The modules around the function.
    pub modules: &'a [String],
    pub declarations: &'a Declarations,
}

/// A type of the standard library that binds as what it holds.
pub struct Wrapper {
    /// The function that makes one.
    pub make: String,
    /// What goes before and after one to read it.
    pub read: (&'static str, &'static str),
    pub inner: Type,
    pub is_atomic: bool,
}

/// The order of every atomic access.
pub const ORDER: &str = "std::sync::atomic::Ordering::SeqCst";

impl Names<'_> {
    /// The item at this path from the crate's root.
    pub fn item<S: AsRef<str>>(&self, path: &[S]) -> String {
        let root = match self.form.is_inside {
            true => "crate".to_owned(),
            false => identifier(self.crate_name),
        };
        let segments = path
            .iter()
            .map(|it| format!("::{}", identifier(it.as_ref())));
        root + &String::from_iter(segments)
    }

    /// The statements that bring the function's neighbours into scope.
    pub fn imports(&self) -> Vec<String> {
        let mut modules = vec![self.item(self.modules)];
        if !self.form.has_paths && !self.modules.is_empty() {
            modules.push(self.item::<&str>(&[]));
        }
        modules.iter().map(|it| format!("use {it}::*;")).collect()
    }

    /// A struct or an enum, without its generic arguments.
    pub fn of(&self, ty: &Type) -> String {
        let short = ty.name.split('<').next().unwrap_or_default();
        match self.declarations.get(&ty.name).map(|it| &it.path[..]) {
            Some([_, module, ..]) if self.is_standard(ty) => format!("std::{module}::{short}"),
            Some([krate, rest @ ..]) if self.form.has_paths => match krate == self.crate_name {
                true => self.item(rest),
                false => format!("{krate}::{}", rest.join("::")),
            },
            // Only its name says what a `dyn Fn` returns.
            None if short == "Ordering" => "std::cmp::Ordering".to_owned(),
            _ => short.to_owned(),
        }
    }

    pub fn variant(&self, ty: &Type, variant: &str) -> String {
        match variant {
            "Some" | "None" | "Ok" | "Err" if self.is_standard(ty) => variant.to_owned(),
            _ => format!("{}::{}", self.of(ty), identifier(variant)),
        }
    }

    fn is_standard(&self, ty: &Type) -> bool {
        let declaration = self.declarations.get(&ty.name);
        declaration.is_some_and(|it| ["core", "alloc", "std"].contains(&it.path[0].as_str()))
    }

    pub fn wrapper(&self, ty: &Type) -> Option<Wrapper> {
        let (name, argument) = ty.name.split_once('<').unwrap_or((&ty.name, ""));
        let mut inner = argument.strip_suffix('>').unwrap_or_default().to_owned();
        let path = self.is_standard(ty).then(|| self.of(ty))?;
        let (make, read) = match name {
            "Wrapping" | "Saturating" | "Reverse" => (path, ("", ".0")),
            "Cell" => (path + "::new", ("", ".get()")),
            "UnsafeCell" => (path + "::new", ("unsafe { *", ".get() }")),
            "ManuallyDrop" => (path + "::new", ("(*", ")")),
            _ if matches!(ty.kind, TypeKind::Pointer(_)) => return None,
            _ => {
                inner += &name.strip_prefix("Atomic")?.to_lowercase();
                let (initial, rest) = inner.split_at_checked(1)?;
                let initial = initial.to_uppercase();
                (
                    format!("std::sync::atomic::Atomic{initial}{rest}::new"),
                    ("", ".load(std::sync::atomic::Ordering::SeqCst)"),
                )
            }
        };
        Some(Wrapper {
            make,
            read,
            is_atomic: name.starts_with("Atomic"),
            inner: Type {
                name: inner,
                ..ty.clone()
            },
        })
    }

    /// The user's expression on one line, as it must read in a test. `rename` is asked about each
    /// word that may be a variable, and about `Self`.
    pub fn translate(&self, text: &str, rename: &mut dyn FnMut(&str) -> Option<String>) -> String {
        let mut words = Vec::new();
        flatten(text.parse().unwrap_or_default(), &mut words);
        let (mut translated, mut end) = (String::new(), 0);
        let mut modules = self.modules;
        for (at, word) in words.iter().enumerate() {
            let range = word.span().byte_range();
            let own = &text[range.clone()];
            let is_path = is_punct(words.get(at + 1), ':') && is_punct(words.get(at + 2), ':');
            let climbs_on = words
                .get(at + 3)
                .is_some_and(|it| it.to_string() == "super");
            if own == "super" {
                modules = modules.split_last().map_or(modules, |(_, outer)| outer);
            }
            let replacement = match own {
                "super" | "self" if is_path && climbs_on => {
                    end = words[at + 3].span().byte_range().start;
                    continue;
                }
                _ if range.start < end => continue,
                "crate" => Some(self.item::<&str>(&[])),
                "super" | "self" if is_path => {
                    Some(self.item(std::mem::replace(&mut modules, self.modules)))
                }
                // A line break in a string would take the test's indentation.
                _ if own.contains('\n') => syn::parse_str::<syn::LitStr>(own)
                    .ok()
                    .map(|it| format!("{:?}", it.value())),
                _ if matches!(word, TokenTree::Ident(_)) => rename(own),
                _ => None,
            };
            translated += if range.start > end { " " } else { "" };
            translated += replacement.as_deref().unwrap_or(own);
            end = range.end;
        }
        translated
    }
}

/// Each delimiter becomes a token of its own, of which only the span counts.
fn flatten(tokens: TokenStream, into: &mut Vec<TokenTree>) {
    for token in tokens {
        let TokenTree::Group(group) = token else {
            into.push(token);
            continue;
        };
        let delimiter = |span| {
            let mut token = TokenTree::from(proc_macro2::Literal::u8_unsuffixed(0));
            token.set_span(span);
            token
        };
        into.push(delimiter(group.span_open()));
        flatten(group.stream(), into);
        into.push(delimiter(group.span_close()));
    }
}

#[test]
fn an_expression_keeps_its_meaning_in_another_module() {
    let names = Names {
        form: Form {
            is_inside: false,
            has_paths: true,
            is_gated: false,
        },
        crate_name: "demo",
        modules: &["a".into(), "type".into()],
        declarations: &Declarations::new(),
    };
    let text =
        "|r| { // self\n  crate::f(self.x, self::G, super::H, super::super::I, \"self\n*/\") }";
    assert_eq!(
        names.translate(text, &mut |word| (word == "self").then(|| "this".into())),
        "|r| { demo::f(this.x, demo::a::r#type::G, demo::a::H,demo::I, \"self\\n*/\") }"
    );
}
