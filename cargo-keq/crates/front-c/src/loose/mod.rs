//! C and LLVM IR that stand alone, or are compared with their like.
//!
//! No Rust type then says how far a pointer reaches, or which globals go together. [`extents`]
//! and [`globals`] work that out from the code, and the user's [`Clauses`] are C expressions.

mod buffers;
mod clauses;
mod extents;
mod footprint;
mod globals;
mod module;
mod output;
mod overlay;
mod signature;

use std::path::Path;

use keq_front_llvm::Value;
use keq_ir::Clauses;

pub(crate) use self::buffers::{buffer_used, stores_unsized_text};
pub(crate) use self::footprint::{Footprint, SIZED};
pub(crate) use self::globals::{Variable, mentioned};
pub(crate) use self::module::{RUST_SOURCES, rust_stop};
pub(crate) use self::output::strings_read;
use crate::entries::Entries;
use crate::survey::{Signature, Survey, is_in_name};
use crate::{Compiled, Compiler, Error, Request};

/// What is asked of a function that has no Rust beside it.
#[derive(Clone, Debug, Default)]
pub struct Loose {
    /// The user's options. [`Request`] has their precondition and their globals.
    pub clauses: Clauses,
    /// What the function is wanted for.
    pub purpose: Purpose,
}

/// Why a loose function is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// It is given the inputs of another.
    #[default]
    Reference,
    /// Its types give the inputs of a pair.
    Candidate,
    /// It stands alone. A wrong guess at a length then shows as a failure, so lengths are guessed.
    Verification,
}

/// A function that a file defines.
pub struct DefinedFunction {
    /// What [`Request::function`] can be.
    pub name: String,
    /// The names of its parameters.
    pub parameters: Vec<String>,
}

impl Compiler {
    /// The functions that the request's file itself defines, in source order.
    pub fn functions(&self, request: &Request) -> Result<Vec<DefinedFunction>, Error> {
        let mut outline = self.outline(std::slice::from_ref(request), 1).remove(0)?;
        let path = request.directory.join(&request.file);
        let path = path.canonicalize().map_err(Error::io("find", &path))?;
        // Under `#line` its own functions name another file, but none that it includes.
        outline.files.remove(&path);
        let own = (outline.functions.into_iter())
            .filter(|one| !outline.files.contains(Path::new(&*one.span.file)));
        let defined = own.map(|function| {
            let parameters = function.side.map_or(Vec::new(), |side| side.parameters);
            DefinedFunction {
                name: function.name,
                parameters: parameters.into_iter().map(|one| one.name).collect(),
            }
        });
        Ok(defined.collect())
    }
}

/// What stands between the first brackets of an array parameter, in C as clang prints it.
fn declared_length(printed: &str, function: &str, parameter: &str) -> Option<String> {
    fn after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
        let mut found = text.match_indices(start);
        let (at, _) = found.find(|(at, _)| !text[..*at].ends_with(is_in_name))?;
        Some(&text[at + start.len()..])
    }
    let mut heads = (printed.lines()).filter(|line| !line.starts_with(' ') && line.ends_with('{'));
    let list = heads.find_map(|head| after(head, &format!("{function}(")))?;
    let (inside, _) = after(list, &format!("{parameter}["))?.split_once(']')?;
    let is_qualifier =
        |word: &&str| ["static", "const", "volatile", "restrict", "__restrict"].contains(word);
    let length = Vec::from_iter(inside.split_whitespace().skip_while(is_qualifier)).join(" ");
    (!length.is_empty() && !length.contains('[')).then_some(length)
}

/// Lets the inputs of `candidate` cover all that `reference` uses, and binds their globals of one
/// name.
pub fn relate(reference: &mut Compiled, candidate: &mut Compiled) {
    extents::cover(&reference.side, &mut candidate.side);
    overlay::share(&mut reference.side, &mut candidate.side);
    globals::bind(reference, candidate);
}

impl Loose {
    /// Adds the clauses to the entries of `function`, and says how far each pointer reaches.
    /// `further` holds the bitcode of the other sources.
    pub(crate) fn complete<'c>(
        &self,
        entries: &mut Entries,
        signature: &Signature<'c>,
        survey: &Survey<'c>,
        further: &[&Path],
    ) -> Result<(), Error> {
        if signature.is_variadic {
            let name = signature.name.clone();
            return Err(Error::Variadic { name });
        }
        // A candidate's callers are compiled again, with its own declaration.
        (entries.side.callers.abi).take_if(|_| self.purpose != Purpose::Reference);
        let function = survey.functions[&signature.name];
        let value = |name: &str| {
            let mut parameters = function.parameters().into_iter();
            parameters.find(|one| one.name() == name && one.is_pointer())
        };
        let values: Vec<Option<Value<'c>>> = (entries.side.parameters.iter())
            .map(|parameter| value(&parameter.name))
            .collect();
        let declared =
            |parameter: &str| declared_length(survey.printed(), &signature.name, parameter);
        let clauses = self.infer(&mut entries.side, &values, declared, true)?;
        clauses::add(entries, &clauses, signature, survey)?;
        let further = further.iter().map(|bitcode| survey.parse(bitcode));
        let modules: Result<Vec<_>, _> = [Ok(survey.module)].into_iter().chain(further).collect();
        let modules = modules?;
        entries.variables = globals::list(function, &modules);
        if self.purpose == Purpose::Verification {
            entries.side.globals = globals::used(&entries.variables);
        }
        let is_bare = clauses == Clauses::default() && entries.precondition.is_none();
        entries.needs_models = !is_bare || globals::needs_models(function, &modules);
        Ok(())
    }
}

#[test]
fn an_array_parameter_has_the_length_of_its_definition() {
    let printed = "int f(int a[9]);\nint gf(int a[7]) {\n}\n\
                   int f(int n, int ba[2], int a[static 4], int m[n + 1][3], int *p) {\n}";
    let lengths = ["a", "m", "p"].map(|name| declared_length(printed, "f", name));
    assert_eq!(lengths, [Some("4".into()), Some("n + 1".into()), None]);
}
