//! The files of a loose crate, and the functions in them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use keq_entries::Use;
use keq_ir::Span;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, FnArg, ImplItem, Item, ItemMod, Macro, Pat, Signature, TraitItem};

use super::made::{Call, WRITTEN};
use crate::survey::{Placement, implementation};
use crate::{Error, files};

/// A file, and a position in its text.
pub(super) type Position = (PathBuf, usize);

/// A crate's root file, with the modules that it declares.
#[derive(Default)]
pub struct LooseFile {
    pub(super) root: PathBuf,
    texts: BTreeMap<PathBuf, String>,
    /// The files that `include!` and its kin name.
    included: Vec<PathBuf>,
    /// In source order.
    pub functions: Vec<LooseFunction>,
    pub(super) has_main: bool,
    /// Whether it is the compiler's text, which holds what `derive` makes.
    is_expanded: bool,
    /// The macro calls that stand for items.
    pub(super) calls: Vec<Call>,
}

/// A function with a body, in a module or an `impl`.
pub struct LooseFunction {
    /// Its path inside the crate: `hash::Crc::update`.
    pub name: String,
    /// Where its name stands, or the macro call that makes it.
    pub span: Span,
    /// The names of its parameters.
    pub parameters: Vec<String>,
    /// Whether it is in the root file itself.
    pub is_in_root: bool,
    /// Why it can have no entries.
    pub refusal: Option<String>,
    pub(super) identifier: Ident,
    /// The name of its `impl`'s type.
    pub(super) owner: Option<Ident>,
    pub(super) item: TokenStream,
    pub(super) placement: Placement,
    /// The attributes that can leave it out.
    pub(super) conditions: Vec<Attribute>,
    /// The path of its module.
    pub(super) module: Vec<String>,
    pub(super) module_end: Position,
    /// Where its item starts.
    pub(super) start: usize,
    /// In expanded code, the index of the written function that it is.
    pub(super) written: Option<usize>,
}

/// Where some items stand.
#[derive(Clone)]
struct Scope {
    names: Vec<String>,
    /// Without the name of an `impl` or a trait.
    module: Vec<String>,
    /// Where the files of its modules are.
    directory: PathBuf,
    /// Where a `#[path]` starts.
    path_start: PathBuf,
    end: Position,
    conditions: Vec<Attribute>,
    placement: Placement,
}

/// `path` without `.` and `..`, which the copy could not follow through folders that it lacks.
fn normalised(path: &Path) -> Result<PathBuf, Error> {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            // In the copy it is a plain folder, so another file would be found.
            Component::ParentDir if normal.is_symlink() => {
                let why = format!("it goes up from the link {}", normal.display());
                return Err(Error::unreadable(path, why));
            }
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    Ok(normal)
}

fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = Attribute> {
    let is_condition =
        |one: &&Attribute| one.path().is_ident("cfg") && matches!(one.style, syn::AttrStyle::Outer);
    attributes.iter().filter(is_condition).cloned()
}

/// The text of `#[name = "text"]`.
fn text_of(attribute: &Attribute, name: &str) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok()?;
    let text: syn::LitStr = syn::parse2(pair.value.to_token_stream()).ok()?;
    pair.path.is_ident(name).then(|| text.value())
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    (attribute.path().segments.last()).is_some_and(|last| last.ident == name)
}

fn is_derived(attributes: &[Attribute]) -> bool {
    (attributes.iter()).any(|one| one.path().is_ident("automatically_derived"))
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let texts = attributes
        .iter()
        .map(|one| one.meta.to_token_stream().to_string());
    texts
        .map(|text| text.replace(' ', ""))
        .any(|text| text == "test" || text == "cfg(test)")
}

impl LooseFile {
    /// Reads the file, and the modules that it declares.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let folder = Path::new(".").join(path).with_file_name("").canonicalize();
        let root =
            (folder.map_err(Error::io("find", path))?).join(path.file_name().unwrap_or_default());
        let mut file = Self {
            root: root.clone(),
            ..Self::default()
        };
        let directory = root.parent().unwrap_or(&root);
        file.add_file(&root, directory, Vec::new())?;
        Ok(file)
    }

    /// The functions of a crate whose macros are expanded, without their places.
    pub(super) fn of_expanded(syntax: &syn::File) -> Result<Self, Error> {
        let mut file = Self {
            is_expanded: true,
            ..Self::default()
        };
        file.add_items(&syntax.items, &Scope::of_module(Vec::new()))?;
        Ok(file)
    }

    fn add_file(&mut self, path: &Path, directory: &Path, names: Vec<String>) -> Result<(), Error> {
        keq_limits::check_source(path).map_err(Error::io("read", path))?;
        let bytes = files::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        let mut text = text.trim_start_matches('\u{feff}').to_owned();
        if text.starts_with("#!/") {
            text.replace_range(..2, "//");
        }
        let syntax = super::depth::parse_file(&text).map_err(|error| {
            let start = error.span().start();
            let place = format!("{}:{}:{}", path.display(), start.line, start.column + 1);
            Error::Pair(format!("{place}: {error}"))
        })?;
        let folder = path.parent().unwrap_or(path);
        self.add_included(syntax.to_token_stream(), folder)?;
        // The last line may end in a comment.
        text.push('\n');
        let scope = Scope {
            directory: directory.to_owned(),
            path_start: folder.to_owned(),
            end: (path.to_owned(), text.len()),
            ..Scope::of_module(names)
        };
        self.texts.insert(path.to_owned(), text);
        self.add_items(&syntax.items, &scope)
    }

    fn add_included(&mut self, tokens: TokenStream, folder: &Path) -> Result<(), Error> {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            let name = at.checked_sub(2).map(|at| tokens[at].to_string());
            match syn::parse2::<syn::LitStr>(group.stream()) {
                Ok(path) if name.is_some_and(|name| name.starts_with("include")) => {
                    self.included.push(normalised(&folder.join(path.value()))?);
                }
                _ => self.add_included(group.stream(), folder)?,
            }
        }
        Ok(())
    }

    fn add_items(&mut self, items: &[Item], scope: &Scope) -> Result<(), Error> {
        for item in items {
            match item {
                Item::Fn(function) => {
                    self.has_main |= scope.names.is_empty() && function.sig.ident == "main";
                    self.add_function(item, &function.attrs, &function.sig, scope);
                }
                Item::Mod(module) if !is_for_tests(&module.attrs) => {
                    self.add_module(module, scope)?
                }
                Item::Struct(it) => {
                    self.blank_represents(&it.attrs, it.fields.iter().map(|it| &it.attrs), scope)
                }
                Item::Enum(it) => {
                    let fields = it
                        .variants
                        .iter()
                        .flat_map(|it| &it.fields)
                        .map(|it| &it.attrs);
                    self.blank_represents(
                        &it.attrs,
                        it.variants.iter().map(|it| &it.attrs).chain(fields),
                        scope,
                    );
                }
                Item::Macro(call) if call.ident.is_none() => self.add_call(&call.mac, scope),
                Item::Impl(block) if !(self.is_expanded && is_derived(&block.attrs)) => {
                    let mut header = block.clone();
                    header.items.clear();
                    let (name, placement) = implementation(header.into_token_stream());
                    let inner = scope.within(name, &block.attrs, placement);
                    for item in &block.items {
                        match item {
                            ImplItem::Fn(it) => self.add_function(item, &it.attrs, &it.sig, &inner),
                            ImplItem::Macro(call) => self.add_call(&call.mac, &inner),
                            _ => {}
                        }
                    }
                }
                Item::Trait(block) => {
                    let why = Placement::Refused("a trait's own method is generic".to_owned());
                    let inner = scope.within(block.ident.unraw().to_string(), &block.attrs, why);
                    for item in &block.items {
                        match item {
                            TraitItem::Fn(it) if it.default.is_some() => {
                                self.add_function(item, &it.attrs, &it.sig, &inner);
                            }
                            TraitItem::Macro(call) => self.add_call(&call.mac, &inner),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_module(&mut self, module: &ItemMod, scope: &Scope) -> Result<(), Error> {
        let name = module.ident.unraw().to_string();
        let names = [&scope.names[..], std::slice::from_ref(&name)].concat();
        let stated = module.attrs.iter().find_map(|it| text_of(it, "path"));
        let stated = stated
            .map(|path| normalised(&scope.path_start.join(path)))
            .transpose()?;
        let directory = scope.directory.join(&name);
        if let Some((braces, items)) = &module.content {
            let directory = stated.unwrap_or(directory);
            let inner = Scope {
                module: names.clone(),
                names,
                path_start: directory.clone(),
                directory,
                end: (scope.end.0.clone(), braces.span.close().byte_range().start),
                ..scope.clone()
            };
            return self.add_items(items, &inner);
        }
        let usual = [scope.directory.join(name + ".rs"), directory.join("mod.rs")];
        let (file, directory) = match stated {
            Some(file) => (Some(file.clone()), file.with_file_name("")),
            None => (usual.into_iter().find(|file| file.is_file()), directory),
        };
        // A file that is missing, or that includes itself, is for rustc to complain about.
        match file.filter(|file| file.is_file() && !self.texts.contains_key(file)) {
            Some(file) => self.add_file(&file, &directory, names),
            None => Ok(()),
        }
    }

    fn add_call(&mut self, call: &Macro, scope: &Scope) {
        self.calls.push(Call {
            span: scope.span(call.path.span()),
            text: call.tokens.to_string(),
            module: scope.module.clone(),
            module_end: scope.end.clone(),
        });
    }

    fn add_function(
        &mut self,
        whole: &impl Spanned,
        attributes: &[Attribute],
        signature: &Signature,
        scope: &Scope,
    ) {
        let file = &scope.end.0;
        for attribute in attributes.iter().filter(|it| is_named(it, "equivalent_to")) {
            self.blank(file, attribute.span().byte_range());
        }
        if is_for_tests(attributes) {
            return;
        }
        let item = quote!(#signature {});
        let refusal = scope.placement.refusal().or_else(|| Use::refusal(&item));
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Receiver(_) => Some("self".to_owned()),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(name) => Some(name.ident.unraw().to_string()),
                _ => None,
            },
        });
        let identifier = signature.ident.clone();
        let mut comments = attributes.iter().filter_map(|it| text_of(it, "doc"));
        let owner = scope
            .names
            .last()
            .filter(|_| scope.placement != Placement::Free);
        self.functions.push(LooseFunction {
            name: [&scope.names[..], &[identifier.unraw().to_string()]]
                .concat()
                .join("::"),
            span: scope.span(identifier.span()),
            parameters: parameters.collect(),
            is_in_root: *file == self.root,
            refusal,
            identifier,
            owner: owner.and_then(|name| syn::parse_str(name).ok()),
            item,
            placement: scope.placement.clone(),
            conditions: scope
                .conditions
                .iter()
                .cloned()
                .chain(conditions(attributes))
                .collect(),
            module: scope.module.clone(),
            module_end: scope.end.clone(),
            start: whole.span().byte_range().start,
            written: comments.find_map(|it| it.strip_prefix(WRITTEN)?.parse().ok()),
        });
    }

    fn blank_represents<'a>(
        &mut self,
        own: &'a [Attribute],
        parts: impl Iterator<Item = &'a Vec<Attribute>>,
        scope: &Scope,
    ) {
        let own = own.iter().filter(|it| is_named(it, "represents"));
        for attribute in own.chain(parts.flatten().filter(|it| is_named(it, "keq"))) {
            self.blank(&scope.end.0, attribute.span().byte_range());
        }
    }

    /// Removes text without moving what follows. A package's file may use our attributes.
    fn blank(&mut self, file: &Path, range: Range<usize>) {
        if let Some(text) = self.texts.get_mut(file) {
            let space = |byte| if byte == b'\n' { '\n' } else { ' ' };
            let spaces: String = text[range.clone()].bytes().map(space).collect();
            text.replace_range(range, &spaces);
        }
    }

    /// Writes each file at its own absolute path under `directory`, with the `additions` put in,
    /// and returns the root's copy.
    pub(super) fn copy(
        &self,
        directory: &Path,
        additions: &BTreeMap<Position, String>,
    ) -> Result<PathBuf, Error> {
        let copy_of = |path: &Path| directory.join(path.strip_prefix("/").unwrap_or(path));
        let write = |path: &Path, contents: &[u8]| {
            let copy = copy_of(path);
            files::create_directory(copy.parent().unwrap_or(directory))?;
            files::write(&copy, contents)
        };
        for path in self.included.iter().filter(|path| path.is_file()) {
            write(path, &files::read(path)?)?;
        }
        for (path, text) in &self.texts {
            let mut text = text.clone();
            for ((_, at), addition) in additions.iter().rev().filter(|((file, _), _)| file == path)
            {
                text.insert_str(*at, addition);
            }
            write(path, text.as_bytes())?;
        }
        Ok(copy_of(&self.root))
    }
}

impl Scope {
    fn of_module(names: Vec<String>) -> Self {
        Self {
            module: names.clone(),
            names,
            directory: PathBuf::new(),
            path_start: PathBuf::new(),
            end: Position::default(),
            conditions: Vec::new(),
            placement: Placement::Free,
        }
    }

    fn span(&self, span: proc_macro2::Span) -> Span {
        Span {
            file: self.end.0.to_string_lossy().into(),
            line: span.start().line as u32,
            column: span.start().column as u32 + 1,
        }
    }

    /// The inside of an `impl` or a trait.
    fn within(&self, name: String, attributes: &[Attribute], placement: Placement) -> Self {
        let mut inner = self.clone();
        inner.names.push(name);
        inner.conditions.extend(conditions(attributes));
        inner.placement = placement;
        inner
    }
}
