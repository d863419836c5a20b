//! A `.rs` file outside any package.
//!
//! rustc compiles a copy of the file and its modules, in which each module that has a wanted
//! function ends by including that function's entries. Nothing before that moves, and the copy's
//! paths are mapped back, so every position is the original's. No cargo and no macro is needed.

mod arguments;
mod depth;
mod made;
mod tree;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use keq_entries::{Owner, Use};
use keq_ir::{Clauses, Span};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::quote;

use self::tree::Position;
pub use self::tree::{LooseFile, LooseFunction};
use crate::graph::Graph;
use crate::invocation::{self, Invocation};
use crate::record::{self, ENTRY_PREFIX, Place, Record};
use crate::survey::Placement;
use crate::{Crate, DEV, Error, Options, Pair, RELEASE, Reference, Twin, files};

/// Every loose crate has this name, so that two of them call their statics the same.
const CRATE_NAME: &str = "program";

/// Under the work folder, where the entries are written.
const ENTRIES: &str = "entries";

/// What cargo would say about a loose file.
pub struct Profile<'a> {
    /// Such as `2021`.
    pub edition: &'a str,
    /// Whether it is taken as the release profile builds it.
    pub is_release: bool,
    /// The features that are on.
    pub features: Vec<&'a str>,
}

/// The compiler that cargo would run.
pub fn rustc() -> String {
    env::var("RUSTC").unwrap_or_else(|_| "rustc".to_owned())
}

/// Its toolchain's root, whose libLLVM is usually the newest.
pub fn sysroot() -> Option<PathBuf> {
    let output = Command::new(rustc()).arg("--print=sysroot").output().ok()?;
    (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}

impl LooseFile {
    /// Compiles the file in the empty `directory`, with entries for the `wanted` functions. Each
    /// becomes the candidate of the pair in its place, unless a `cfg` leaves it out.
    pub fn compile(
        &self,
        wanted: &[(&LooseFunction, &Clauses)],
        profile: &Profile,
        directory: &Path,
    ) -> Result<Vec<Option<Pair>>, Error> {
        let generated = directory.join(ENTRIES);
        files::create_directory(&generated)?;
        let mut additions: BTreeMap<_, String> = BTreeMap::new();
        for (number, (function, clauses)) in wanted.iter().enumerate() {
            let name = format!("options-{number}.rs");
            files::write(
                &generated.join(&name),
                entries(number, function, clauses, &name)?,
            )?;
            let (conditions, path) = (&function.conditions, generated.join(name));
            let path = path.to_string_lossy();
            let item = quote!(#(#conditions)* ::core::include!(#path););
            *additions.entry(function.module_end.clone()).or_default() += &format!(" {item}");
        }
        let graph = self.graph(&additions, profile, directory)?;
        let krate = Arc::new(Crate::new(&graph, directory, None)?);
        let mut pairs = vec![None; wanted.len()];
        for found in graph.root().survey(directory)?.uses {
            let (number, function) = (found.record.number, wanted[found.record.number].0);
            let (name, span) = (function.name.clone(), function.span.clone());
            pairs[number] = Some(Pair {
                reference: Reference::Rust { path: name.clone() },
                path: name.clone(),
                name,
                package: CRATE_NAME.to_owned(),
                attribute: span.clone(),
                span,
                options: Options::default(),
                problem: None,
                roots: BTreeMap::new(),
                krate: Arc::clone(&krate),
                profile: if profile.is_release { RELEASE } else { DEV }.to_owned(),
                twin: Twin::None,
                paired: None,
                neighbours: None,
                is_own: true,
                number,
            });
        }
        Ok(pairs)
    }

    /// A copy with the `additions`, as if cargo had checked it in `directory`.
    fn graph(
        &self,
        additions: &BTreeMap<Position, String>,
        profile: &Profile,
        directory: &Path,
    ) -> Result<Graph, Error> {
        let (copies, generated) = (directory.join("sources"), directory.join(ENTRIES));
        let root = self.copy(&copies, additions)?;
        let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
        let mut arguments = vec![
            format!("--crate-name={CRATE_NAME}"),
            format!("--edition={}", profile.edition),
            format!("--crate-type={}", if self.has_main { "bin" } else { "lib" }),
            root.to_string_lossy().into(),
        ];
        arguments.extend(profile.is_release.then(|| "-Copt-level=3".to_owned()));
        arguments.extend((profile.features.iter()).map(|it| format!("--cfg=feature={it:?}")));
        let invocation = Invocation {
            program: vec![rustc(), remap(&copies, "/"), remap(&generated, "")],
            arguments,
            environment: BTreeMap::new(),
            directory: env::current_dir().map_err(Error::io("find", Path::new(".")))?,
            time: SystemTime::UNIX_EPOCH,
            annotated: None,
        };
        let metadata_file = directory.join(format!("lib{CRATE_NAME}.rmeta"));
        files::write_json(&invocation::record_beside(&metadata_file), &invocation)?;
        Graph::load(&metadata_file)
    }
}

/// The text of the file `name`, which has the function's record and its entries.
fn entries(
    number: usize,
    function: &LooseFunction,
    clauses: &Clauses,
    name: &str,
) -> Result<String, Error> {
    let refusal =
        |why: &dyn ToString| Error::Pair(format!("`{}`: {}", function.name, why.to_string()));
    if let Some(why) = &function.refusal {
        return Err(refusal(why));
    }
    let tokens = |text: &str| text.parse::<TokenStream>().map_err(|error| refusal(&error));
    let owner = match &function.placement {
        Placement::Associated {
            qualifier,
            self_path,
            ..
        } => Some(Owner {
            qualifier: tokens(qualifier)?,
            self_path: tokens(self_path)?,
            generics: syn::Generics::default(),
        }),
        _ => None,
    };
    let found = Use::parse(arguments::of(clauses)?, &function.item);
    let found = found.map_err(|error| refusal(&error))?;

    let (text, start) = (
        found.record(number),
        [record::MARKER, record::FORMAT].concat(),
    );
    let mut record: Record = serde_json::from_str(&text[start.len()..]).map_err(|e| refusal(&e))?;
    let Span { file, line, column } = &function.span;
    record.place = Place {
        file: PathBuf::from(&**file),
        line: *line,
        column: *column,
        last_line: *line,
    };
    record.attribute = Place {
        file: name.into(),
        line: 1,
        column: 1,
        last_line: u32::MAX,
    };
    let text = start + &serde_json::to_string(&record).map_err(|error| refusal(&error))?;
    // On the function itself the record would move the code, so it is on a declaration.
    let (name, entries) = (
        &function.identifier,
        (found.entries(format!("{ENTRY_PREFIX}{number}"), owner))
            .map_err(|error| refusal(&error))?,
    );
    let carrier = quote!(unsafe extern "C" { #[doc = #text] fn #name(); });
    let carrier = match &function.owner {
        Some(owner) => quote!(mod #owner { #carrier }),
        None => carrier,
    };
    Ok(lines(quote!(const _: () = { #carrier }; #entries)))
}

/// A statement on each line, so that an error in an option shows little else.
fn lines(tokens: TokenStream) -> String {
    let pieces = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            [format!("{{\n{}}}", lines(group.stream())), "\n".to_owned()]
        }
        TokenTree::Punct(punct) => {
            let after = match (punct.as_char(), punct.spacing()) {
                (';', _) => "\n",
                (_, Spacing::Joint) => "",
                (_, Spacing::Alone) => " ",
            };
            [punct.to_string(), after.to_owned()]
        }
        other => [other.to_string(), " ".to_owned()],
    });
    pieces.collect()
}
