//! Reads the options of the attributes, and writes the record and the entries of a function or a type.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! The attribute calls it while a package is compiled. For a loose file, which has no attribute,
//! the command calls it itself.

mod closure;
mod entries;
mod expression;
mod function;
mod instance;
mod options;
mod output;
mod plan;
mod record;
mod represents;
mod size;
mod text;

use std::path::Path;

use proc_macro2::TokenStream;

use crate::function::Function;
pub use crate::instance::Instance;
use crate::options::Options;
pub use crate::plan::Owner;
use crate::plan::Plan;
use crate::record::Record;
pub use crate::represents::Represents;
pub use crate::size::limit_digits;

/// A function, and the attribute's arguments.
pub struct Use {
    item: TokenStream,
    function: Function,
    options: Options,
}

impl Use {
    /// Checks the options against the function.
    pub fn parse(arguments: TokenStream, item: &TokenStream) -> syn::Result<Self> {
        let function = Function::parse(item)?;
        Ok(Self {
            item: item.clone(),
            options: Options::parse(arguments, &function)?,
            function,
        })
    }

    /// Why the function cannot be proven without options, if it cannot.
    pub fn refusal(item: &TokenStream) -> Option<String> {
        match Function::parse(item) {
            Ok(it) => (Instance::default()
                .check(&it.signature.generics, None)
                .err())
            .map(|_| function::GENERIC.to_owned()),
            Err(why) => Some(why.to_string()),
        }
    }

    /// What a survey finds on the function. The `number` tells the uses in a crate apart.
    pub fn record(&self, number: usize) -> String {
        Record::new(number, &self.function, &self.options).text
    }

    /// The function, with entries if the plan in this file has a line for it.
    pub fn follow_plan(&self, number: usize, plan: &Path) -> syn::Result<TokenStream> {
        let record = Record::new(number, &self.function, &self.options);
        Ok(match Plan::read(plan, &record, &self.function)? {
            Some(plan) => entries::add(&self.function, &self.options, &plan)?,
            None => self.item.clone(),
        })
    }

    /// An item with the entries, for the module that the function or its `impl` is in. Their
    /// symbols begin with `prefix`.
    pub fn entries(&self, prefix: String, owner: Option<Owner>) -> syn::Result<TokenStream> {
        let plan = Plan {
            prefix,
            reference_arity: None,
            owner,
        };
        entries::item(&self.function, &self.options, &plan)
    }
}
