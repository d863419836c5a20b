//! The paired functions of a Rust file, and the options of attributes.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Block, ImplItem, Item, ItemImpl, Signature};

/// A function with one of its attributes.
pub struct Function {
    pub file: String,
    /// The attribute's line.
    pub line: usize,
    pub options: Options,
    /// Its `impl`, without the items.
    pub owner: Option<ItemImpl>,
    pub signature: Signature,
    pub body: Block,
}

/// Those at the top of the file, and in its inherent `impl`s.
pub fn functions(file: &str, items: &[Item]) -> Vec<Function> {
    let mut all = Vec::new();
    let mut add = |owner: Option<&ItemImpl>, attributes, signature: &Signature, body: &Block| {
        all.extend(
            named(attributes, "equivalent_to").map(|attribute| Function {
                file: file.to_owned(),
                line: attribute.span().start().line,
                options: Options::of(attribute),
                owner: owner.cloned(),
                signature: signature.clone(),
                body: body.clone(),
            }),
        );
    };
    for item in items {
        match item {
            Item::Fn(it) => add(None, &it.attrs, &it.sig, &it.block),
            Item::Impl(whole) if whole.trait_.is_none() => {
                let owner = ItemImpl {
                    attrs: Vec::new(),
                    items: Vec::new(),
                    ..whole.clone()
                };
                for item in &whole.items {
                    if let ImplItem::Fn(it) = item {
                        add(Some(&owner), &it.attrs, &it.sig, &it.block);
                    }
                }
            }
            _ => {}
        }
    }
    all
}

/// The attributes whose path ends so.
pub fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    (attributes.iter())
        .filter(move |it| it.path().segments.last().is_some_and(|it| it.ident == name))
}

/// Where it lies in its file.
pub fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

impl Function {
    /// A copy with another name and body, which has the attribute if it `is_paired`.
    pub fn copy(&self, name: &str, body: &str, is_paired: bool) -> String {
        let mut signature = self.signature.clone();
        let own = std::mem::replace(&mut signature.ident, quote::format_ident!("{name}"));
        let mut options = self.options.0.clone();
        let is_text = |it: &TokenStream| syn::parse2::<syn::LitStr>(it.clone()).is_ok();
        if options.first().is_some_and(is_text) && !options.get(1).is_some_and(is_text) {
            options.insert(1, own.to_string().to_token_stream());
        }
        let attribute = is_paired.then(|| quote!(#[keq::equivalent_to(#(#options),*)]));
        let lints = quote!(#[allow(arithmetic_overflow, unconditional_panic)]);
        let function = format!("{} {body}", quote!(#lints #attribute pub #signature));
        match &self.owner {
            Some(ItemImpl {
                generics, self_ty, ..
            }) => {
                let bounds = &generics.where_clause;
                format!(
                    "{} {{ {function} }}",
                    quote!(impl #generics #self_ty #bounds)
                )
            }
            None => function,
        }
    }
}

/// What lies between commas.
#[derive(Default)]
pub struct Options(pub Vec<TokenStream>);

impl Options {
    pub fn of(attribute: &Attribute) -> Self {
        let list = attribute.meta.require_list();
        list.map_or_else(|_| Self::default(), |it| Self::split(it.tokens.clone()))
    }

    fn split(tokens: TokenStream) -> Self {
        let tokens = Vec::from_iter(tokens);
        let parts = tokens.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
        Self(parts.map(|it| it.iter().cloned().collect()).collect())
    }

    /// What follows `name`, without a `=`.
    pub fn get(&self, name: &str) -> Option<TokenStream> {
        self.0.iter().find_map(|option| {
            let mut tokens = option.clone().into_iter();
            (tokens.next()?.to_string() == name)
                .then(|| tokens.skip_while(|it| it.to_string() == "=").collect())
        })
    }

    /// The entries of `name(…)`, each with what follows its `=`.
    pub fn entries(&self, name: &str) -> Vec<(TokenTree, TokenStream)> {
        let Some(TokenTree::Group(group)) = self.get(name).into_iter().flatten().next() else {
            return Vec::new();
        };
        let entry = |tokens: TokenStream| {
            let mut tokens = tokens.into_iter();
            let key = tokens.next()?;
            Some((
                key,
                tokens
                    .skip_while(|it| it.to_string() != "=")
                    .skip(1)
                    .collect(),
            ))
        };
        Self::split(group.stream())
            .0
            .into_iter()
            .filter_map(entry)
            .collect()
    }
}
