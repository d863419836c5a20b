//! The function under the attribute.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Error, FnArg, Pat, Signature, Type};

use crate::{closure, size, text};

/// A function that can be one side of a pair. Its body is never parsed or rebuilt, so it stays
/// exactly as it is written.
pub struct Function {
    /// Everything before the body.
    pub head: TokenStream,
    pub body: TokenTree,
    pub signature: Signature,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub binding: Binding,
    /// Absent for `self`.
    pub ty: Option<Type>,
}

/// How a parameter is named.
pub enum Binding {
    /// By one identifier, which may be `self`.
    Name(Ident),
    Pattern(Box<Pat>),
}

impl Function {
    pub fn parse(item: &TokenStream) -> syn::Result<Self> {
        let misplaced = || {
            Error::new(
                Span::call_site(),
                "`equivalent_to` goes on a function with a body",
            )
        };
        let mut tokens = top_level_tokens(item.clone());
        let body = tokens
            .pop()
            .filter(|last| matches!(last, TokenTree::Group(_)))
            .ok_or_else(misplaced)?;
        let find = |words: &[&str]| {
            let is_one = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if words.iter().any(|it| word == it));
            tokens.iter().position(is_one).ok_or_else(misplaced)
        };
        // Attributes and the visibility, which may be of any size, are left to the compiler.
        let start = find(&["fn"]).and(find(&["const", "async", "unsafe", "extern", "fn"]))?;
        let written = TokenStream::from_iter(tokens[start..].iter().cloned());
        size::limit(written.clone(), "the signature")?;
        let signature: Signature = syn::parse2(written)?;
        let head = TokenStream::from_iter(tokens);
        require_plain_call(&signature)?;
        let parameters = signature
            .inputs
            .iter()
            .map(|input| Parameter::new(input, &signature.generics))
            .collect::<syn::Result<_>>()?;
        Ok(Self {
            head,
            body,
            signature,
            parameters,
        })
    }

    pub fn name(&self) -> String {
        self.signature.ident.unraw().to_string()
    }

    /// Whether it has a type or a constant for a parameter, if only by `impl Trait`.
    pub fn is_generic(&self) -> bool {
        let Signature {
            generics, inputs, ..
        } = &self.signature;
        let written = quote::ToTokens::to_token_stream(inputs).to_string();
        generics.lifetimes().count() < generics.params.len()
            || written
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .any(|it| it == "impl")
    }

    pub fn head_without_inline(&self) -> TokenStream {
        let mut kept: Vec<TokenTree> = Vec::new();
        for token in self.head.clone() {
            let name = match &token {
                TokenTree::Group(attribute) => attribute.stream().into_iter().next(),
                _ => None,
            };
            let is_attribute =
                matches!(kept.last(), Some(TokenTree::Punct(it)) if it.as_char() == '#');
            match name {
                Some(TokenTree::Ident(name))
                    if is_attribute && name == "inline" && !token.to_string().contains("never") =>
                {
                    kept.pop();
                }
                _ => kept.push(token),
            }
        }
        kept.into_iter().collect()
    }

    /// The index of the parameter that has this name.
    pub fn position(&self, name: &Ident) -> Option<usize> {
        self.parameters.iter().position(
            |parameter| matches!(&parameter.binding, Binding::Name(own) if own.unraw() == name.unraw()),
        )
    }
}

impl Parameter {
    fn new(input: &FnArg, generics: &syn::Generics) -> syn::Result<Self> {
        let typed = match input {
            FnArg::Receiver(receiver) => {
                return Ok(Self {
                    binding: Binding::Name(receiver.self_token.into()),
                    ty: None,
                });
            }
            FnArg::Typed(typed) => typed,
        };
        if let Some(condition) = typed.attrs.iter().find(|a| a.path().is_ident("cfg")) {
            return Err(Error::new_spanned(
                condition,
                "a parameter under `cfg` cannot be bound; put the `cfg` on the whole function",
            ));
        }
        closure::in_type(&typed.ty, generics, &|_| true)?;
        let binding = match &*typed.pat {
            Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                Binding::Name(plain.ident.clone())
            }
            _ => Binding::Pattern(typed.pat.clone()),
        };
        Ok(Self {
            binding,
            ty: Some((*typed.ty).clone()),
        })
    }

    /// What reports call the parameter at `index`.
    pub fn name(&self, index: usize) -> String {
        match &self.binding {
            Binding::Name(name) => name.unraw().to_string(),
            Binding::Pattern(pattern) if matches!(**pattern, Pat::Wild(_)) => format!("_{index}"),
            Binding::Pattern(pattern) => text::written(pattern),
        }
    }
}

pub const GENERIC: &str =
    "a generic function cannot be proven; choose a function that calls it with concrete types";

/// The tokens of `item`, without the invisible group that a macro's `$item` has around it.
fn top_level_tokens(item: TokenStream) -> Vec<TokenTree> {
    let tokens = Vec::from_iter(item);
    match tokens.as_slice() {
        [TokenTree::Group(only)] if only.delimiter() == Delimiter::None => {
            top_level_tokens(only.stream())
        }
        _ => tokens,
    }
}

/// Refuses what does not simply run when it is called with its parameters.
fn require_plain_call(signature: &Signature) -> syn::Result<()> {
    if let Some(keyword) = &signature.asyncness {
        return Err(Error::new_spanned(
            keyword,
            "an `async` function cannot be proven; choose the synchronous function that it calls",
        ));
    }
    if let Some(dots) = &signature.variadic {
        return Err(Error::new_spanned(
            dots,
            "a variadic function cannot be proven; choose a function that calls it",
        ));
    }
    Ok(())
}
