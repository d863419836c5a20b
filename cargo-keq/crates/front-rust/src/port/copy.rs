//! A copy of a crate's sources, with the attributes that its manifest's ports stand for.
//!
//! Each item of a wanted name gets the attribute, on the line where it starts. The compiler then
//! says which of them a `cfg` leaves, and in which module. The copy's paths are mapped back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use keq_entries::{Represents, Use};
use proc_macro2::TokenStream;
use serde::{Deserialize, Serialize};

use super::items::{self, Item, Kind};
use super::wishes::{Wish, folded};
use crate::graph::{Graph, Unit};
use crate::invocation::{self, Invocation};
use crate::record::{Place, Reference};
use crate::survey::{Survey, unraw};
use crate::{Error, files, local_crates};

/// What the copy calls the crate with the attributes, which the original need not know.
const MACROS: &str = "__keq_macros";
/// An attribute that we wrote has this in place of a C file, and then the index of its [`Mark`].
const MARKER: &str = "keq-port:";

/// How a crate differs from the one that cargo checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Annotated {
    /// Each file is at its own absolute path under this.
    folder: PathBuf,
    /// Of the original and the wishes.
    key: String,
    marks: Vec<Mark>,
}

/// An attribute that we wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    /// The index of its wish.
    pub wish: usize,
    /// Why it is written without the wish's options.
    pub problem: Option<String>,
    /// The line and the column of the item's name in the original.
    name: (u32, u32),
}

impl Annotated {
    /// The attribute that names this C file, if it is one of ours.
    pub fn mark(&self, file: &str) -> Option<&Mark> {
        (self.marks).get(file.strip_prefix(MARKER)?.parse::<usize>().ok()?)
    }

    /// Gives the records their places in the original, which rustc read from `directory`.
    pub fn restore(&self, survey: &mut Survey, directory: &Path) {
        let restore = |place: &mut Place, mark: Option<&Mark>| {
            if let Ok(inside) = place.file.strip_prefix(&self.folder) {
                place.file = Path::new("/").join(inside);
            }
            place.file = directory.join(&place.file);
            if let Some(Mark { name, .. }) = mark {
                (place.column, place.last_line) = (name.1, place.last_line.max(name.0));
            }
        };
        for record in survey.uses.iter_mut().map(|it| &mut it.record) {
            let mark = match &record.reference {
                Reference::C(file, _) => self.mark(file),
                Reference::Rust(_) => None,
            };
            restore(&mut record.place, mark);
            restore(&mut record.attribute, mark);
        }
        for (_, record) in &mut survey.types {
            restore(&mut record.attribute, self.mark(&record.file));
        }
    }
}

/// The graph of such a copy of `original`, for the package `user`. `macros` is the library with the attributes.
pub fn annotate(
    original: &Unit,
    user: &str,
    wishes: &[Wish],
    macros: &str,
    directory: &Path,
) -> Result<Graph, Error> {
    let own = &original.invocation;
    let suffix = format!("-for-{user}");
    let home = directory.join("ports").join(own.file_stem() + &suffix);
    let (folder, metadata_file) = (home.join("sources"), home.join("libport.rmeta"));
    let wanted = Vec::from_iter(wishes.iter().map(|it| (it.kind, &it.name, it.text())));
    let key = files::digest(&(&original.id, wanted, macros));
    files::cached(&home.join("stamp"), &(&key, files::tool_version()), || {
        let mut writer = Writer::new(wishes);
        let sources = local_crates::listed_sources(&original.dep_info(), &own.directory)?;
        for source in &sources {
            let copy = under(&folder, source);
            files::create_directory(copy.parent().unwrap_or(&folder))?;
            // A macro may have told cargo to watch a folder.
            if source.is_file() {
                files::write(&copy, writer.annotated(source, files::read(source)?))?;
            }
        }
        let annotated = Annotated {
            folder: folder.clone(),
            key: key.clone(),
            marks: writer.marks,
        };
        let invocation = redirected(own, &sources, annotated, macros, &suffix)?;
        files::write_json(&invocation::record_beside(&metadata_file), &invocation)
    })?;
    Graph::load(&metadata_file)
}

fn under(folder: &Path, path: &Path) -> PathBuf {
    folder.join(path.strip_prefix("/").unwrap_or(path))
}

/// The command for the copy, whose outputs have `suffix` in their names.
fn redirected(
    original: &Invocation,
    sources: &[PathBuf],
    annotated: Annotated,
    macros: &str,
    suffix: &str,
) -> Result<Invocation, Error> {
    let mut own = original.clone();
    let is_root = |it: &&mut String| sources.contains(&original.directory.join(&**it));
    let root = own.arguments.iter_mut().find(is_root).ok_or_else(|| {
        let name = original.crate_name();
        Error::Package(format!("cannot tell which file `{name}` starts from"))
    })?;
    // `file!()` and messages have the path as cargo wrote it.
    let (start, written) = match Path::new(root).is_relative() {
        true => (Some(under(&annotated.folder, &original.directory)), ""),
        false => (None, "/"),
    };
    let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
    own.program.push(remap(&annotated.folder, "/"));
    own.program.extend(start.map(|it| remap(&it, written)));
    let copy = under(&annotated.folder, &original.directory.join(&*root));
    *root = copy.to_string_lossy().into();
    let hash = original.value("-Cextra-filename").unwrap_or_default();
    own.arguments.extend([
        format!("-Cextra-filename={hash}{suffix}"),
        format!("--extern={MACROS}={macros}"),
    ]);
    own.annotated = Some(annotated);
    Ok(own)
}

struct Writer<'a> {
    wishes: &'a [Wish],
    /// Their indices, by their folded names.
    named: HashMap<(Kind, String), Vec<usize>>,
    marks: Vec<Mark>,
}

impl<'a> Writer<'a> {
    fn new(wishes: &'a [Wish]) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        for (index, wish) in wishes.iter().enumerate() {
            let key = (wish.kind, folded(wish.last_name()));
            named.entry(key).or_default().push(index);
        }
        let marks = Vec::new();
        Self {
            wishes,
            named,
            marks,
        }
    }

    /// The file's bytes, with the attributes if it is Rust.
    fn annotated(&mut self, path: &Path, bytes: Vec<u8>) -> Vec<u8> {
        let is_rust = path.extension().is_some_and(|it| it == "rs");
        let Some(text) = std::str::from_utf8(&bytes).ok().filter(|_| is_rust) else {
            return bytes;
        };
        let mut text = text.trim_start_matches('\u{feff}').to_owned();
        if text.starts_with("#!/") {
            text.replace_range(..2, "//");
        }
        let (mut found, mut additions) = (Vec::new(), Vec::new());
        items::find(text.parse().unwrap_or_default(), &mut found);
        for item in &found {
            let key = (item.kind, folded(&unraw(&item.name)));
            for wish in self.named.get(&key).cloned().unwrap_or_default() {
                additions.extend(self.attributes(wish, item, &text));
            }
        }
        if additions.is_empty() {
            return bytes;
        }
        additions.sort_by_key(|it| it.0);
        for (at, addition) in additions.iter().rev() {
            text.insert_str(*at, addition);
        }
        text.into_bytes()
    }

    /// What to put where in `text`, so that `item` has the wish's attribute.
    fn attributes(&mut self, index: usize, item: &Item, text: &str) -> Vec<(usize, String)> {
        let wish = &self.wishes[index];
        let file = format!("{MARKER}{}", self.marks.len());
        let write = |options: &str, fields: &[(usize, String)]| {
            let arguments = format!("{file:?}, {:?}, {}", wish.c_name, one_line(options)?);
            let tokens: TokenStream = arguments.parse().map_err(|_| UNBALANCED)?;
            let (name, checked) = match item.kind {
                Kind::Function => ("equivalent_to", Use::parse(tokens, &item.tokens).map(drop)),
                Kind::Type => {
                    let mut own = text[item.range.clone()].to_owned();
                    for (at, addition) in fields.iter().rev() {
                        own.insert_str(at - item.range.start, addition);
                    }
                    let own = own.parse().map_err(|_| UNBALANCED)?;
                    ("represents", Represents::parse(tokens, &own).map(drop))
                }
            };
            checked.map_err(|error| error.to_string())?;
            let attribute = (
                item.range.start,
                format!("#[{MACROS}::{name}({arguments})] "),
            );
            Ok::<_, String>([&[attribute], fields].concat())
        };
        let written = fields(wish, item).and_then(|fields| write(&wish.row.options, &fields));
        let start = item.name.span().start();
        self.marks.push(Mark {
            wish: index,
            problem: written.as_ref().err().cloned(),
            name: (start.line as u32, start.column as u32 + 1),
        });
        // A record is wanted all the same, since only that tells whether this is the item that is meant.
        written.unwrap_or_else(|_| {
            let comment = format!("#[doc = \"{}{file}\"] ", crate::survey::NOTE);
            vec![(item.range.start, comment)]
        })
    }
}

const UNBALANCED: &str = "its options have a bracket, a quote or a comment that is not closed";

/// `options`, so that they move no line and stay within their brackets.
fn one_line(options: &str) -> Result<String, String> {
    let tokens: TokenStream = options.parse().map_err(|_| UNBALANCED)?;
    Ok(
        match options.contains("//") || options.contains('"') && options.contains('\n') {
            true => tokens.to_string(),
            false => options.replace(['\n', '\r'], " "),
        },
    )
}

/// The attributes of the type's fields and variants, each with its place, in order.
fn fields(wish: &Wish, item: &Item) -> Result<Vec<(usize, String)>, String> {
    use syn::spanned::Spanned;
    if wish.row.fields.is_empty() {
        return Ok(Vec::new());
    }
    let declared = syn::parse2::<syn::DeriveInput>(item.tokens.clone());
    let mut parts = Vec::new();
    let named = |fields: &syn::Fields, prefix: &str| {
        Vec::from_iter(fields.iter().enumerate().map(|(index, field)| {
            let name = field.ident.as_ref().map_or(index.to_string(), unraw);
            (format!("{prefix}{name}"), field.span().byte_range().start)
        }))
    };
    match declared.map_err(|error| error.to_string())?.data {
        syn::Data::Struct(own) => parts = named(&own.fields, ""),
        syn::Data::Enum(own) => own.variants.iter().for_each(|variant| {
            let name = unraw(&variant.ident);
            parts.push((name.clone(), variant.span().byte_range().start));
            parts.extend(named(&variant.fields, &format!("{name}.")));
        }),
        syn::Data::Union(_) => {}
    }
    let mut all = Vec::new();
    for (name, options) in &wish.row.fields {
        // A `cfg` may choose between two of one name.
        let own = Vec::from_iter(parts.iter().filter(|it| it.0 == *name));
        if own.is_empty() {
            return Err(format!("it has no field or variant `{name}`"));
        }
        let attribute = format!("#[keq({})] ", one_line(options)?);
        all.extend(own.into_iter().map(|it| (it.1, attribute.clone())));
    }
    all.sort();
    Ok(all)
}
