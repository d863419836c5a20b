//! The functions that a loose file's macros make.
//!
//! rustc expands a copy in which each written function has a mark. The others are the macros'.

use std::collections::BTreeMap;
use std::path::Path;

use keq_ir::Span;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::Profile;
use super::tree::{LooseFile, LooseFunction, Position};
use crate::Error;
use crate::survey::{is_punct, is_word};

/// How the mark begins. It is a doc comment, and ends with the function's index.
pub const WRITTEN: &str = "keq-written ";

/// A macro call where an item can stand.
pub struct Call {
    pub span: Span,
    /// Its arguments.
    pub text: String,
    pub module: Vec<String>,
    pub module_end: Position,
}

impl LooseFile {
    /// Whether [`Self::expand`] may find anything.
    pub fn calls_macros(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Adds the functions that macros make, with the empty `directory` to work in.
    pub fn expand(&mut self, profile: &Profile, directory: &Path) -> Result<(), Error> {
        let marks = self.functions.iter().enumerate().map(|(index, function)| {
            let at = (function.module_end.0.clone(), function.start);
            (at, format!("#[doc = \"{WRITTEN}{index}\"] "))
        });
        let graph = self.graph(&BTreeMap::from_iter(marks), profile, directory)?;
        let [text, _] = graph.root().expand()?;
        let syntax = (text.parse().map_err(syn::Error::from))
            .and_then(|tokens| syn::parse2(without_bodies(tokens)))
            .map_err(|cause| Error::unreadable(&self.root, format!("once expanded, {cause}")))?;
        let expanded = Self::of_expanded(&syntax)?;
        self.has_main |= expanded.has_main;

        let (mut position, mut added) = (0, 0);
        for function in expanded.functions {
            if let Some(index) = function.written {
                position = index + 1;
            } else if let Some(function) = self.placed(function) {
                self.functions.insert(position + added, function);
                added += 1;
            }
        }
        Ok(())
    }

    /// `function` at the call that most likely makes it: in the nearest module, and naming it.
    fn placed(&self, function: LooseFunction) -> Option<LooseFunction> {
        let calls = self.calls.iter().rev();
        let calls = calls.filter(|it| function.module.starts_with(&it.module));
        let call = calls.max_by_key(|it| {
            let mut words = it.text.split(|it: char| !it.is_alphanumeric() && it != '_');
            (it.module.len(), words.any(|it| function.identifier == it))
        })?;
        let why = "a macro makes its module; name a written function that calls it";
        let is_hidden = call.module != function.module;
        Some(LooseFunction {
            span: call.span.clone(),
            is_in_root: call.module_end.0 == self.root,
            refusal: is_hidden.then(|| why.to_owned()).or(function.refusal),
            module_end: call.module_end.clone(),
            ..function
        })
    }
}

/// `tokens` with each function's body emptied, since the standard library's macros expand to syntax
/// that no parser library knows.
fn without_bodies(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let mut is_signature = false;
    let kept = tokens.iter().enumerate().map(|(at, token)| {
        let next = tokens.get(at + 1);
        is_signature |= is_word(Some(token), "fn") && matches!(next, Some(TokenTree::Ident(_)));
        is_signature &= !is_punct(Some(token), ';');
        let is_argument = is_punct(next, '>') || is_punct(next, ',');
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && !is_argument => {
                let inner = match std::mem::take(&mut is_signature) {
                    true => TokenStream::new(),
                    false => without_bodies(group.stream()),
                };
                Group::new(Delimiter::Brace, inner).into()
            }
            other => other.clone(),
        }
    });
    kept.collect()
}
