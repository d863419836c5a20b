//! The output of `-Zprint-type-sizes`.
//!
//! It names types just as the root's MIR does, and holds every one that was laid out. So it shows
//! whether a match in the debug info is the right one. It lacks the order of fields and the values
//! of tags, and cannot take the debug info's place.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::cursor::Cursor;
use crate::syntax::parse_type::Dialect;
use crate::syntax::ty::{CrateId, Origin, Ty, plain_name};

#[derive(Debug, Default)]
pub struct Sizes {
    by_name: FxHashMap<String, Vec<Listed>>,
    /// The last names of the types whose paths have a number, as `f::Guard#1` and `_#2::Guard` do.
    numbered: FxHashSet<String>,
}

#[derive(Debug)]
pub struct Listed {
    name: String,
    parsed: OnceCell<Ty>,
    pub outline: Outline,
    /// The size of an enum's tag, unless that lies in a field.
    pub tag_size: Option<u64>,
}

/// What both this list and the debug info say about a type.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub size: u64,
    pub align: u64,
    /// Those that take up space, sorted.
    pub fields: Vec<ListedField>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListedField {
    /// In a union this is the type's name, and in a struct it is empty.
    pub variant: String,
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

impl Listed {
    pub fn ty(&self) -> &Ty {
        let parse = || Dialect::of(Origin::Mir(CrateId::ROOT)).whole_type(&self.name);
        self.parsed.get_or_init(parse)
    }
}

/// The number after `label`.
fn bytes(text: &str, label: &str) -> Option<u64> {
    text.split_once(label)?
        .1
        .split_once(" bytes")?
        .0
        .parse()
        .ok()
}

fn without_last_arguments(name: &str) -> &str {
    let mut cursor = Cursor(name);
    loop {
        cursor.take_balanced(&["<"]);
        let before = &name[..name.len() - cursor.0.len()];
        if !cursor.eat("<") {
            return name;
        }
        cursor.take_balanced(&[]);
        if cursor.eat(">") && cursor.is_empty() {
            return before;
        }
    }
}

impl Sizes {
    pub fn read(text: &str) -> Option<Self> {
        let mut sizes = Self::default();
        for entry in text.split("print-type-size type: `").skip(1) {
            let (name, rest) = entry.split_once("`: ")?;
            if name.starts_with('{') {
                continue;
            }
            let path = without_last_arguments(name);
            let last = path.rsplit("::").next()?;
            let is_numbered = |name: &str| name.trim_start_matches("r#") != plain_name(name);
            if path.split("::").any(is_numbered) {
                sizes.numbered.insert(plain_name(last).into());
            }
            let same_name = sizes.by_name.entry(plain_name(last).into()).or_default();
            same_name.push(Listed {
                name: name.into(),
                parsed: OnceCell::new(),
                outline: outline(rest)?,
                tag_size: bytes(rest, "discriminant: "),
            });
        }
        Some(sizes)
    }

    pub fn all(&self) -> impl Iterator<Item = &Listed> {
        self.by_name.values().flatten()
    }

    /// Whether the debug info may have two types of this name at one path.
    pub fn has_numbered(&self, name: &str) -> bool {
        self.numbered.contains(name)
    }

    pub fn named(&self, name: &str) -> &[Listed] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

fn outline(text: &str) -> Option<Outline> {
    let mut outline = Outline {
        size: bytes(text, "")?,
        align: bytes(text, "alignment: ").filter(|align| align.is_power_of_two())?,
        fields: Vec::new(),
    };
    let (mut variant, mut tag_size, mut offset) = ("", 0, 0);
    for line in text
        .lines()
        .filter_map(|line| line.strip_prefix("print-type-size"))
    {
        let line = line.trim_start();
        if line.starts_with("discriminant: ") {
            tag_size = bytes(line, ": ")?;
        } else if let Some(rest) = line.strip_prefix("variant `") {
            variant = rest.split_once('`')?.0;
            offset = tag_size;
        } else if line.starts_with("padding: ") {
            offset = u64::checked_add(offset, bytes(line, ": ")?)?;
        } else if let Some(rest) = line.strip_prefix("field `.") {
            let size = bytes(rest, "`: ")?;
            offset = bytes(rest, "offset: ").unwrap_or(offset);
            if size > 0 {
                outline.fields.push(ListedField {
                    variant: plain_name(variant).into(),
                    name: plain_name(rest.split_once('`')?.0).into(),
                    offset,
                    size,
                });
            }
            offset = offset.checked_add(size)?;
        }
    }
    outline.fields.sort();
    Some(outline)
}

#[cfg(test)]
mod tests {
    use super::Sizes;

    #[test]
    fn an_alignment_is_a_power_of_two() {
        let read = |align| {
            Sizes::read(&format!(
                "print-type-size type: `A`: 8 bytes, alignment: {align} bytes"
            ))
        };
        assert_eq!(read(4).unwrap().named("A")[0].outline.align, 4);
        assert!(read(0).is_none() && read(6).is_none());
    }
}
