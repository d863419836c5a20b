//! Adding lines to the user's files, and changing nothing else in them.

use std::io::{self, Write};
use std::path::Path;
use std::{fs, iter};

pub use proc_macro2::LineColumn as Position;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::spanned::Spanned;

use crate::Error;
use crate::survey::{is_punct, is_word, unraw};

/// A Rust file, and its tokens.
pub struct Source {
    text: String,
    tokens: Vec<TokenTree>,
}

/// Where an attribute can go on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// On a new line above this one, which counts from 1.
    Above(usize),
    /// It has the attribute, perhaps under `cfg_attr`.
    Taken,
    /// Other code comes before the function on its line.
    Crowded,
    /// The function's name is not there, or is in a macro's rules.
    Generated,
}

/// Leads from a file to a module in it: at each level, the number of modules that come before.
pub type ModuleRoute = Vec<usize>;

impl Source {
    /// Reads the file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
        Self::parse(text).map_err(|cause| Error::unreadable(path, cause))
    }

    pub(crate) fn parse(text: String) -> Result<Self, proc_macro2::LexError> {
        let tokens = Vec::from_iter(text.parse::<TokenStream>()?);
        Ok(Self { text, tokens })
    }

    /// The slot of the function `name` whose signature starts on `line`.
    pub fn slot(&self, name: &str, line: usize) -> Slot {
        self.slot_among(&self.tokens, name, line)
            .unwrap_or(Slot::Generated)
    }

    fn slot_among(&self, tokens: &[TokenTree], name: &str, line: usize) -> Option<Slot> {
        tokens.iter().enumerate().find_map(|(at, token)| {
            let back = |steps| at.checked_sub(steps).map(|at| &tokens[at]);
            match token {
                TokenTree::Group(group) if !is_word(back(3), "macro_rules") => {
                    let lines = group.span().start().line..=group.span().end().line;
                    let inner = lines.contains(&line).then(|| group.stream())?;
                    self.slot_among(&Vec::from_iter(inner), name, line)
                }
                TokenTree::Ident(own) if is_word(back(1), "fn") && unraw(own) == name => {
                    self.slot_before(&tokens[..at], line)
                }
                _ => None,
            }
        })
    }

    /// `tokens` end with a function's `fn`.
    fn slot_before(&self, tokens: &[TokenTree], line: usize) -> Option<Slot> {
        let item = tokens.rsplit(ends_an_item).next()?;
        let on_line = |token: &TokenTree| token.span().start().line == line;
        let first = item.iter().position(on_line)?;
        if item.iter().any(names_the_attribute) {
            return Some(Slot::Taken);
        }
        let before = &self.text[..item[first].span().byte_range().start];
        Some(match is_blank(last_line(before)) {
            true => Slot::Above(line),
            false => Slot::Crowded,
        })
    }

    /// Where an attribute can go on the type `name`, under the name `""`, and on each of its fields or
    /// variants. There is a list for each such type.
    pub fn type_slots(&self, name: &str) -> Vec<Vec<(String, Position)>> {
        let mut all = Vec::new();
        add_type_slots(&self.tokens, name, &mut all);
        all
    }

    /// The text with each of `additions` before its position: on a line of its own, indented like the
    /// next, unless other code is before it.
    pub fn with_attributes(&self, additions: &[(Position, &str)]) -> String {
        let body = self.text.trim_start_matches(BOM);
        let mut text = self.text[..self.text.len() - body.len()].to_owned();
        for (line, number) in body.split_inclusive('\n').zip(1..) {
            let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
            let ending = line_ending(if line.ends_with('\n') { line } else { body });
            let own = Vec::from_iter(additions.iter().filter(|(at, _)| at.line == number));
            // The lexer counts the mark as a character.
            let first = usize::from(number == 1 && body.len() < self.text.len());
            for (_, addition) in own.iter().filter(|it| it.0.column <= first + indent.len()) {
                text.extend([indent, addition, ending]);
            }
            for (column, character) in (first..).zip(line.chars()) {
                let here = own
                    .iter()
                    .filter(|it| it.0.column == column && column > first + indent.len());
                text.extend(here.flat_map(|it| [it.1, " "]));
                text.push(character);
            }
        }
        text
    }

    /// The innermost module around `line`. Modules named `ours` are not counted.
    pub(crate) fn module_at(&self, line: usize, ours: &str) -> ModuleRoute {
        let (mut route, mut tokens) = (Vec::new(), self.tokens.clone());
        loop {
            let holds_it = |(_, (_, body)): &(usize, (String, Group))| {
                (body.span().start().line..=body.span().end().line).contains(&line)
            };
            let others = modules(&tokens).into_iter().filter(|it| it.0 != ours);
            let Some((index, (_, body))) = others.enumerate().find(holds_it) else {
                return route;
            };
            route.push(index);
            tokens = Vec::from_iter(body.stream());
        }
    }

    /// The text with more items in the module `ours`, which is a child of the one at `route`.
    /// `items` is told that module's code. If there is none, one is made, with `head` before it.
    pub(crate) fn with_items(
        &self,
        route: &[usize],
        (head, ours): (&str, &str),
        items: impl FnOnce(Option<&str>) -> String,
    ) -> String {
        let (mut tokens, mut parent) = (self.tokens.clone(), None);
        for &index in route {
            let mut others = modules(&tokens).into_iter().filter(|it| it.0 != ours);
            if let Some((_, body)) = others.nth(index) {
                tokens = Vec::from_iter(body.stream());
                parent = Some(body);
            }
        }
        let (addition, depth) = match modules(&tokens).into_iter().find(|it| it.0 == ours) {
            Some((_, body)) => {
                let addition = items(Some(&self.text[body.span().byte_range()]));
                parent = Some(body);
                (addition, route.len() + 1)
            }
            None => {
                let items = indented(&items(None), 1);
                (format!("\n{head}mod {ours} {{\n{items}}}\n"), route.len())
            }
        };
        let end = parent.map_or(self.text.len(), |it| it.span_close().byte_range().start);
        inserted(&self.text, end, &indented(&addition, depth))
    }
}

fn add_type_slots(tokens: &[TokenTree], name: &str, all: &mut Vec<Vec<(String, Position)>>) {
    for (at, token) in tokens.iter().enumerate() {
        let back = |steps| at.checked_sub(steps).map(|at| &tokens[at]);
        match token {
            TokenTree::Group(group) if !is_word(back(3), "macro_rules") => {
                add_type_slots(&Vec::from_iter(group.stream()), name, all);
            }
            TokenTree::Ident(own)
                if unraw(own) == name
                    && ["struct", "enum"].iter().any(|it| is_word(back(1), it)) =>
            {
                let start = tokens[..at]
                    .iter()
                    .rposition(ends_an_item)
                    .map_or(0, |it| it + 1);
                // It may be the first item after an inner attribute.
                let inner = tokens[start..at]
                    .iter()
                    .rposition(|it| is_punct(Some(it), '!'));
                let start = start + inner.map_or(0, |it| it + 2);
                let rest = tokens[at..].iter().position(ends_an_item).unwrap_or(0);
                let item = tokens[start..=at + rest].iter().cloned().collect();
                all.extend(syn::parse2(item).ok().map(|it| type_slots(&it)));
            }
            _ => {}
        }
    }
}

fn type_slots(item: &syn::DeriveInput) -> Vec<(String, Position)> {
    // After the attributes that it has.
    let start = |visibility: &syn::Visibility, next: Span| match visibility {
        syn::Visibility::Inherited => next.start(),
        written => written.span().start(),
    };
    let field = |(index, own): (usize, &syn::Field)| match &own.ident {
        Some(name) => (unraw(name), start(&own.vis, name.span())),
        None => (index.to_string(), start(&own.vis, own.ty.span())),
    };
    let (keyword, mut parts) = match &item.data {
        syn::Data::Struct(own) => (
            own.struct_token.span,
            Vec::from_iter(own.fields.iter().enumerate().map(field)),
        ),
        syn::Data::Enum(own) => {
            let variants = own.variants.iter();
            (
                own.enum_token.span,
                variants
                    .map(|it| (unraw(&it.ident), it.ident.span().start()))
                    .collect(),
            )
        }
        syn::Data::Union(own) => (own.union_token.span, Vec::new()),
    };
    parts.insert(0, (String::new(), start(&item.vis, keyword)));
    parts
}

fn ends_an_item(token: &TokenTree) -> bool {
    is_punct(Some(token), ';') || block(Some(token)).is_some()
}

const BOM: char = '\u{feff}';

fn is_blank(text: &str) -> bool {
    text.trim_start_matches(BOM).trim().is_empty()
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or(text)
}

fn block(token: Option<&TokenTree>) -> Option<&Group> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

fn modules(tokens: &[TokenTree]) -> Vec<(String, Group)> {
    let items = tokens.windows(3).filter(|it| is_word(it.first(), "mod"));
    let inline = items.filter_map(|it| Some((it[1].to_string(), block(it.last())?.clone())));
    inline.collect()
}

fn names_the_attribute(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => (group.stream().into_iter()).any(|it| names_the_attribute(&it)),
        _ => is_word(Some(token), "equivalent_to"),
    }
}

/// `text` with whole `lines` before the offset `at`.
pub(crate) fn inserted(text: &str, at: usize, lines: &str) -> String {
    let start_of_line = last_line(&text[..at]);
    let (at, gap) = match is_blank(start_of_line) {
        true => (at - start_of_line.trim_start_matches(BOM).len(), ""),
        false => (at, "\n"),
    };
    let lines = format!("{gap}{lines}").replace('\n', line_ending(text));
    [&text[..at], &lines, &text[at..]].concat()
}

pub(crate) fn indented(lines: &str, depth: usize) -> String {
    let indent = |line: &str| iter::repeat_n("    ", if line == "\n" { 0 } else { depth });
    let lines = lines.split_inclusive('\n');
    lines.flat_map(|it| indent(it).chain([it])).collect()
}

/// `name` as code must spell it.
pub(crate) fn identifier(name: &str) -> String {
    // The parser does not know the keyword of the latest edition.
    let is_keyword = name == "gen" || syn::parse_str::<syn::Ident>(name).is_err();
    let raw = format!("r#{name}");
    match is_keyword && syn::parse_str::<syn::Ident>(&raw).is_ok() {
        true => raw,
        false => name.to_owned(),
    }
}

/// How the first line of `text` ends.
pub fn line_ending(text: &str) -> &'static str {
    match text.split_inclusive('\n').next() {
        Some(line) if line.ends_with("\r\n") => "\r\n",
        _ => "\n",
    }
}

/// Gives an existing file new contents, whole or not at all. It keeps its permissions, and a
/// symbolic link to it stays one.
pub fn overwrite(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let path = path.canonicalize()?;
        let permissions = path.metadata()?.permissions();
        if permissions.readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(permissions)?;
        file.persist(&path)?;
        Ok::<_, io::Error>(())
    };
    write().map_err(Error::io("write", path))
}

#[cfg(test)]
mod tests {
    use super::{Position, Slot, Source};

    #[test]
    fn a_slot_is_above_the_signature_and_below_what_precedes_it() {
        let text = "\u{feff}fn first() {}\r\n\
            /// Not `equivalent_to` é.\r\n#[inline]\r\n\t#[no_mangle] pub(crate)\r\nfn r#loop() {}\r\n\
            impl A { fn crowded() {} }\r\n\
            macro_rules! m { () => {\r\nfn made() {}\r\n} }\r\n\
            #[cfg_attr(x, keq::equivalent_to(\"a.c\"))]\r\nfn taken() {}";
        let source = Source::parse(text.into()).unwrap();
        for (name, line, slot) in [
            ("first", 1, Slot::Above(1)),
            ("loop", 4, Slot::Above(4)),
            ("crowded", 6, Slot::Crowded),
            ("made", 8, Slot::Generated),
            ("taken", 11, Slot::Taken),
        ] {
            assert_eq!(source.slot(name, line), slot, "{name}");
        }
        let expected = text
            .replace("fn first", "#[a]\r\nfn first")
            .replace("\t#[no", "\t#[b]\r\n\t#[no");
        let above = |line| Position { line, column: 0 };
        let additions = [(above(4), "#[b]"), (above(1), "#[a]")];
        assert_eq!(source.with_attributes(&additions), expected);
    }

    #[test]
    fn a_type_and_its_parts_get_attributes_after_those_that_they_have() {
        let text = "\u{feff}#![no_std] struct A(u8, pub(crate) u8);\n\
            mod m {\n  /// É.\n  pub enum A {\n    X, /* é */ Y\n  }\n}";
        let source = Source::parse(text.into()).unwrap();
        let slots = source.type_slots("A").concat();
        let texts = Vec::from_iter(slots.iter().map(|it| format!("#[a{}]", it.0)));
        let additions = Vec::from_iter(slots.iter().zip(&texts).map(|(it, text)| (it.1, &**text)));
        assert_eq!(
            source.with_attributes(&additions),
            "\u{feff}#![no_std] #[a] struct A(#[a0] u8, #[a1] pub(crate) u8);\n\
             mod m {\n  /// É.\n  #[a]\n  pub enum A {\n    #[aX]\n    X, /* é */ #[aY] Y\n  }\n}"
        );
    }

    #[test]
    fn items_go_into_one_child_of_the_module_around_a_line() {
        let add = |text: &str, line| {
            let source = Source::parse(text.into()).unwrap();
            let item = |old: Option<&str>| format!("item!({});\n", old.is_some());
            source.with_items(&source.module_at(line, "t"), ("", "t"), item)
        };
        let once = add(
            "mod a {}\nmod a {\n    fn f() {} // }\n}\nfn g() {} // no newline",
            3,
        );
        let twice = add(&add(&once, 3), 12);
        assert_eq!(
            twice,
            "mod a {}\nmod a {\n    fn f() {} // }\n\n    mod t {\n        item!(false);\n        \
             item!(true);\n    }\n}\nfn g() {} // no newline\n\nmod t {\n    item!(false);\n}\n"
        );
    }
}
