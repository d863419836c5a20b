//! Reads a crate after macro expansion, for what neither a macro nor debug information can see:
//! where each annotated function stands, which structs are `#[repr(C)]`, and which functions choose
//! their symbols.
//!
//! Expanded code may hold syntax that no parser library knows, so this reads only the tokens that
//! introduce items.

mod export;
mod owner;

use std::mem::take;
use std::ops::RangeInclusive;

use keq_ir::Abi;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::owner::implementation;
use crate::record::{self, Record, TypeRecord};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// In source order.
    pub uses: Vec<Use>,
    /// Each use of `represents`, with its [name](crate::RepresentedType::name).
    pub types: Vec<(String, TypeRecord)>,
    pub structs: Vec<Struct>,
    /// The path of each struct and enum, as in [`Use::name`].
    pub type_paths: Vec<String>,
    pub functions: Vec<Body>,
    /// Each item that has a [`NOTE`], by its path, and what follows that.
    pub notes: Vec<(String, String)>,
    pub has_static_mut: bool,
    /// The path of each `static` as in [`Use::name`], and its symbol if it chooses that.
    pub statics: Vec<(String, Option<String>)>,
    /// The declarations whose `#[link_name]` is not their own name.
    pub renamed: Vec<String>,
    /// The symbols of the functions with `#[no_mangle]` or `#[export_name]`.
    pub exported: Vec<String>,
    /// Those functions, each by its path as in [`Use::name`].
    abis: Vec<(String, Abi)>,
}

/// A function with a body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    /// As in [`Use::name`].
    pub path: Vec<String>,
    pub is_associated: bool,
    /// From its header to its end, in the text that was read.
    pub lines: RangeInclusive<usize>,
}

/// One use of the attribute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Use {
    pub record: Record,
    /// The function's path inside its crate.
    pub name: String,
    pub placement: Placement,
    /// Set if the function chooses its symbol.
    pub abi: Option<Abi>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    Free,
    /// In an `impl`: what comes before the function's name in its path, and what `Self` is.
    Associated {
        qualifier: String,
        self_path: String,
        /// Each type and constant of the `impl`: its name, and its declaration without bounds.
        generics: Vec<(String, String)>,
    },
    /// Somewhere that has no entries, for this reason.
    Refused(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Struct {
    /// The modules and functions around it, then its name.
    pub path: Vec<String>,
    pub is_repr_c: bool,
}

/// Begins a doc comment by which an item can be found again once its macros are expanded.
pub const NOTE: &str = "keq-note ";

const ADVICE: &str = "choose a function that calls it with concrete types";
const DROPPED: &str =
    "another attribute removes the function or its attributes; put `equivalent_to` after it";

impl Survey {
    /// One that has found nothing else.
    pub fn of_uses(uses: Vec<Use>) -> Self {
        Self {
            uses,
            ..Self::default()
        }
    }

    /// `log` is what the compiler wrote to its standard error, where the attribute repeats each record.
    pub fn of(expanded: &str, log: &str) -> Result<Self, String> {
        let tokens = expanded.parse::<TokenStream>().map_err(|e| e.to_string())?;
        let mut survey = Self::default();
        survey.walk(tokens, &Scope::default())?;
        let kept = FxHashSet::from_iter(survey.uses.iter().map(|it| it.record.number));
        for record in log.lines().filter_map(Record::read) {
            let record = record?;
            if !kept.contains(&record.number) {
                survey.uses.push(Use {
                    name: record.function.clone(),
                    placement: Placement::Refused(DROPPED.to_owned()),
                    abi: None,
                    record,
                });
            }
        }
        for record in log.lines().filter_map(TypeRecord::read) {
            let record = record?;
            if (survey.types.iter()).all(|it| it.1.number != record.number) {
                return Err(format!(
                    "another attribute removes or renames the type `{}`, or its attributes; \
                     put `represents` after it",
                    record.name
                ));
            }
        }
        Ok(survey)
    }

    fn walk(&mut self, tokens: TokenStream, scope: &Scope) -> Result<(), String> {
        let tokens = Vec::from_iter(tokens);
        // The item so far, and its attributes.
        let mut header: Vec<&TokenTree> = Vec::new();
        let mut attributes: Vec<&Group> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let (last, next) = (header.last().copied(), tokens.get(at + 1));
            match token {
                TokenTree::Group(group) if is_punct(last, '#') => {
                    header.pop();
                    attributes.push(group);
                }
                // An inner attribute.
                TokenTree::Punct(_) if is_punct(Some(token), '!') && is_punct(last, '#') => {}
                TokenTree::Ident(name) if is_word(last, "fn") => {
                    let (name, earlier) = (unraw(name), self.exported.len());
                    for attribute in &attributes {
                        self.add_symbol(&name, attribute);
                    }
                    let symbol = self.exported[earlier..].last().cloned();
                    let abi = symbol.map(|symbol| export::abi(symbol, &header));
                    self.abis
                        .extend(abi.clone().map(|abi| (scope.path(&name), abi)));
                    self.add_notes(&scope.path(&name), &attributes);
                    self.add_uses(&name, abi, &take(&mut attributes), scope)?;
                    header.push(token);
                }
                TokenTree::Ident(name) if is_word(last, "struct") => {
                    self.structs.push(Struct {
                        path: [scope.items.as_slice(), &[unraw(name)]].concat(),
                        is_repr_c: attributes.iter().any(|group| is_repr_c(group)),
                    });
                    self.add_type(&unraw(name), &attributes, scope)?;
                    header.push(token);
                }
                TokenTree::Ident(name) if is_word(last, "enum") => {
                    self.add_type(&unraw(name), &attributes, scope)?;
                    header.push(token);
                }
                TokenTree::Ident(word) if word == "mut" && is_word(last, "static") => {
                    // The other such place is `&'static mut`.
                    self.has_static_mut |= !is_punct(header.iter().rev().nth(1).copied(), '\'');
                    header.push(token);
                }
                TokenTree::Ident(name) if is_punct(next, ':') && declares_static(&header) => {
                    let name = unraw(name);
                    let mut chosen = attributes.iter().filter_map(|it| name_and_text(it));
                    let symbol = chosen.find_map(|(key, text)| match key.as_str() {
                        "no_mangle" => Some(name.clone()),
                        "export_name" | "link_name" => text,
                        _ => None,
                    });
                    let symbol = symbol.or_else(|| scope.is_foreign.then(|| name.clone()));
                    self.statics.push((scope.path(&name), symbol));
                    header.push(token);
                }
                TokenTree::Group(group) => {
                    let is_const_argument = (is_punct(last, '<') || is_punct(last, ','))
                        && (is_punct(next, '>') || is_punct(next, ','));
                    if group.delimiter() == Delimiter::Brace && !is_const_argument {
                        if let Some(inner) = scope.enter(&header) {
                            let is_module = header.iter().any(|it| is_word(Some(it), "mod"));
                            if inner.items.len() > scope.items.len() && !is_module {
                                self.functions.push(Body {
                                    path: inner.names.clone(),
                                    is_associated: scope.placement.is_some(),
                                    lines: header[0].span().start().line..=group.span().end().line,
                                });
                            }
                            self.walk(group.stream(), &inner)?;
                        }
                        header.clear();
                        attributes.clear();
                    } else {
                        if !is_word(header.first().copied(), "macro_rules") {
                            self.walk(group.stream(), &scope.block())?;
                        }
                        header.push(token);
                    }
                }
                _ if is_punct(Some(token), ';') => {
                    header.clear();
                    attributes.clear();
                }
                _ => header.push(token),
            }
        }
        Ok(())
    }

    fn add_symbol(&mut self, function: &str, attribute: &Group) {
        let Some((name, text)) = name_and_text(attribute) else {
            return;
        };
        match name.as_str() {
            "link_name" if text.as_deref() != Some(function) => self.renamed.push(function.into()),
            "no_mangle" => self.exported.push(function.into()),
            "export_name" => self.exported.extend(text),
            _ => {}
        }
    }

    fn add_notes(&mut self, path: &str, attributes: &[&Group]) {
        let texts = comments(attributes).filter_map(|it| Some(it.strip_prefix(NOTE)?.to_owned()));
        self.notes.extend(texts.map(|text| (path.to_owned(), text)));
    }

    fn add_type(&mut self, name: &str, attributes: &[&Group], scope: &Scope) -> Result<(), String> {
        self.type_paths.push(scope.path(name));
        self.add_notes(&scope.path(name), attributes);
        let texts = Vec::from_iter(comments(attributes));
        let records = texts.iter().filter_map(|text| TypeRecord::read(text));
        let mut records: Vec<_> = records.collect::<Result<_, _>>()?;
        // A derive may copy them to a type of its own.
        records.retain(|it| it.name == name && self.types.iter().all(|t| t.1.number != it.number));
        records.sort_by_key(|it| it.number);
        let destructors = texts.iter().filter_map(|text| Record::read(text));
        let destructors: Vec<_> = destructors.collect::<Result<_, _>>()?;
        let earlier = self.types.len();
        let has_instances = records.iter().any(|it| it.with != records[0].with);
        for record in records {
            let own = destructors.iter().find(|it| it.number == record.number + 1);
            self.uses.extend(own.map(|destructor| Use {
                name: format!("{}::{}", scope.path(name), destructor.function),
                record: destructor.clone(),
                placement: Placement::Free,
                abi: None,
            }));
            let instance = record::instance(&record.with).filter(|_| has_instances);
            let suffix = instance.map_or(String::new(), |it| format!("<{it}>"));
            let path = scope.path(name) + &suffix;
            if (self.types[earlier..].iter()).any(|it| it.0 == path) {
                return Err(format!(
                    "`{path}` has `represents` twice, and can stand for only one C type"
                ));
            }
            self.types.push((path, record));
        }
        Ok(())
    }

    fn add_uses(
        &mut self,
        name: &str,
        abi: Option<Abi>,
        attributes: &[&Group],
        scope: &Scope,
    ) -> Result<(), String> {
        let mut uses = Vec::new();
        for record in comments(attributes).filter_map(|text| Record::read(&text)) {
            let record = record?;
            let placement = if record.function == name {
                (scope.placement.clone()).map_or(Placement::Free, |it| it.given(&record))
            } else {
                Placement::Refused(format!(
                    "another attribute turns `{}` into `{name}`; put `equivalent_to` after it",
                    record.function
                ))
            };
            // In a loose file the record is on a declaration, which follows the function.
            let name = scope.path(name);
            let mut namesakes = self
                .abis
                .iter()
                .filter(|(path, _)| scope.is_foreign && *path == name);
            uses.push(Use {
                record,
                abi: abi.clone().or_else(|| Some(namesakes.next()?.1.clone())),
                name,
                placement,
            });
        }
        uses.sort_by_key(|found| found.record.number);
        self.uses.extend(uses);
        Ok(())
    }
}

#[derive(Clone, Default)]
struct Scope {
    /// The modules, functions and `impl` types around this place.
    names: Vec<String>,
    /// The modules and functions only.
    items: Vec<String>,
    /// Set directly inside an `impl` or a trait.
    placement: Option<Placement>,
    /// Whether it is an `extern` block.
    is_foreign: bool,
}

impl Scope {
    fn path(&self, name: &str) -> String {
        [&self.names[..], &[name.to_owned()]].concat().join("::")
    }

    fn block(&self) -> Self {
        Self {
            placement: None,
            ..self.clone()
        }
    }

    /// The scope inside the braces that follow `header`, unless they hold a macro's rules.
    fn enter(&self, header: &[&TokenTree]) -> Option<Self> {
        const QUALIFIERS: [&str; 7] = [
            "pub", "default", "const", "async", "unsafe", "auto", "extern",
        ];
        let start = header.iter().position(|token| {
            matches!(token, TokenTree::Ident(word) if !QUALIFIERS.iter().any(|q| word == q))
        });
        let mut inner = self.block();
        inner.is_foreign = start.is_none() && header.iter().any(|it| is_word(Some(it), "extern"));
        let header = &header[start.unwrap_or(header.len())..];
        match header {
            [TokenTree::Ident(word), ..] if word == "macro_rules" => return None,
            [TokenTree::Ident(word), ..] if word == "impl" => {
                let (name, placement) = implementation(quote!(#(#header)* {}));
                inner.names.push(name);
                inner.placement = Some(placement);
            }
            [TokenTree::Ident(word), TokenTree::Ident(name), ..] if word == "trait" => {
                inner.names.push(unraw(name));
                inner.placement = Some(Placement::Refused(format!(
                    "a trait's own method is generic over `Self`; {ADVICE}"
                )));
            }
            [TokenTree::Ident(word), TokenTree::Ident(name), ..]
                if word == "mod" || word == "fn" =>
            {
                inner.names.push(unraw(name));
                inner.items.push(unraw(name));
            }
            _ => {}
        }
        Some(inner)
    }
}

/// Whether the name of a `static` comes next.
fn declares_static(header: &[&TokenTree]) -> bool {
    let mut back = header
        .iter()
        .rev()
        .copied()
        .skip_while(|it| is_word(Some(it), "mut"));
    is_word(back.next(), "static") && !is_punct(back.next(), '\'')
}

/// The texts of the doc comments, where records are.
fn comments(attributes: &[&Group]) -> impl Iterator<Item = String> {
    let texts = attributes.iter().filter_map(|group| name_and_text(group));
    texts.filter_map(|(name, text)| text.filter(|_| name == "doc"))
}

/// The parts of `name = "text"`, which may be inside `unsafe(…)`.
fn name_and_text(attribute: &Group) -> Option<(String, Option<String>)> {
    let mut tokens = attribute.stream().into_iter();
    let name = tokens.next()?.to_string();
    match tokens.next() {
        Some(TokenTree::Group(inner)) if name == "unsafe" => name_and_text(&inner),
        _ => {
            let literal = syn::parse2::<syn::LitStr>(tokens.collect());
            Some((name, literal.ok().map(|it| it.value())))
        }
    }
}

fn is_repr_c(attribute: &Group) -> bool {
    match Vec::from_iter(attribute.stream()).as_slice() {
        [TokenTree::Ident(name), TokenTree::Group(hints)] if name == "repr" => {
            (hints.stream().into_iter()).any(|hint| is_word(Some(&hint), "C"))
        }
        _ => false,
    }
}

pub fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

pub fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub fn unraw(name: &proc_macro2::Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

#[cfg(test)]
mod tests {
    use super::Survey;

    #[test]
    fn a_repr_belongs_to_the_next_struct_only() {
        let survey = Survey::of(
            "#![no_std] macro_rules! m { () => { #[repr(C)] struct Unused; } }
             #[repr(align(8), C)] pub(crate) struct A(u8); struct B { a: [u8; { 1 }] }
             #[repr(C)] enum E { X } struct C;
             mod m { impl G<{ 2 }> { fn f() { #[repr(C)] #[doc = \"x\"] struct r#A {} } } }",
            "",
        );
        let structs = survey.unwrap().structs;
        let found = Vec::from_iter(structs.iter().map(|s| (s.path.join("::"), s.is_repr_c)));
        let expected = [("A", true), ("B", false), ("C", false), ("m::f::A", true)];
        assert_eq!(found, expected.map(|(path, is_c)| (path.to_owned(), is_c)));
    }
}
