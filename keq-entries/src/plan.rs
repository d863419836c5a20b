//! What `cargo keq` tells the attribute about one of its uses.
//!
//! A plan has a line for each use that is to get entries. Its fields, between tabs, are its record's
//! number and digest, and the fields of [`Plan`]; those that do not apply are empty.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use syn::{Error, Generics};

use crate::function::Function;
use crate::record::Record;

pub struct Plan {
    /// How the entries' symbols begin.
    pub prefix: String,
    /// How many parameters a Rust reference has, once that is known.
    pub reference_arity: Option<usize>,
    /// Set for an associated function.
    pub owner: Option<Owner>,
}

/// The `impl` that a function stands in.
pub struct Owner {
    /// What comes before the function's name in its full path: `<Crc as Hasher>`.
    pub qualifier: TokenStream,
    /// What `Self` stands for, in a form that expressions and patterns accept.
    pub self_path: TokenStream,
    /// The types and constants of the `impl`.
    pub generics: Generics,
}

impl Plan {
    pub fn read(path: &Path, record: &Record, function: &Function) -> syn::Result<Option<Self>> {
        let fail = |cause: &dyn std::fmt::Display| {
            let message = format!("cannot follow the plan in {}: {cause}", path.display());
            Error::new(Span::call_site(), message)
        };
        let lines = lines(path).map_err(|error| fail(error))?;
        let Some(line) = lines.get(&record.number.to_string()) else {
            return Ok(None);
        };
        let [digest, prefix, arity, qualifier, self_path, generics] =
            Vec::from_iter(line.split('\t'))[..]
        else {
            return Err(fail(&"it has another form"));
        };
        if digest != record.digest.to_string() {
            return Err(fail(&"the source has changed; run `cargo keq` again"));
        }
        // Paths must resolve as they do where the function is written, by its crate's edition.
        let tokens = |text: &str| match text.parse() {
            Ok(tokens) => Ok(respan(tokens, function.signature.fn_token.span)),
            Err(error) => Err(fail(&error)),
        };
        let owner = match qualifier {
            "" => None,
            _ => Some(Owner {
                qualifier: tokens(qualifier)?,
                self_path: tokens(self_path)?,
                generics: syn::parse2(tokens(generics)?)?,
            }),
        };
        Ok(Some(Self {
            prefix: prefix.to_owned(),
            reference_arity: arity.parse().ok(),
            owner,
        }))
    }
}

/// The rest of each line by its number. One run of the compiler has one plan, and may have
/// thousands of uses.
fn lines(path: &Path) -> Result<&'static HashMap<String, String>, &'static io::Error> {
    static LINES: OnceLock<io::Result<HashMap<String, String>>> = OnceLock::new();
    let read = || {
        let text = std::fs::read_to_string(path)?;
        let lines = text.lines().filter_map(|line| line.split_once('\t'));
        Ok(lines
            .map(|(number, rest)| (number.into(), rest.into()))
            .collect())
    };
    LINES.get_or_init(read).as_ref()
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let respanned = tokens.into_iter().map(|mut token| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respan(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    });
    respanned.collect()
}
