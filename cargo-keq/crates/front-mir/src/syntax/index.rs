//! Finding the items and allocations in a crate's MIR without reading them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::AllocationId;
use super::cursor::Cursor;
use super::ty::plain_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Constant,
    Static { mutable: bool },
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// Such as `hash::<impl at src/hash.rs:3:1: 3:9>::update`.
    name: Range<usize>,
    end: usize,
    is_const_fn: bool,
}

/// The MIR of one crate.
#[derive(Debug)]
pub struct Index {
    text: String,
    items: Vec<Item>,
    by_last_name: FxHashMap<String, Vec<usize>>,
    /// The paths that items lie within.
    scopes: FxHashSet<String>,
    allocations: FxHashMap<AllocationId, usize>,
}

impl Index {
    pub fn new(text: String) -> Self {
        let mut items: Vec<Item> = Vec::new();
        let mut by_last_name: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        let (mut scopes, mut allocations) = (FxHashSet::default(), FxHashMap::default());
        let (mut next, mut is_second_copy, mut is_open) = (0, false, false);
        for line in text.split_inclusive('\n') {
            let start = next;
            next += line.len();
            if line.starts_with(['\n', ' ']) {
                continue;
            }
            if line.starts_with('}') {
                if let Some(item) = items.last_mut().filter(|_| is_open) {
                    item.end = next;
                }
                is_open = false;
            } else if line.starts_with("//") {
                // A `const fn` is given again, as the compiler's own interpreter runs it.
                is_second_copy = line.starts_with("// MIR FOR CTFE");
                if let Some(item) = items.last_mut() {
                    item.is_const_fn |= is_second_copy;
                }
            } else if let Some(id) = allocation_id(line) {
                // In a static's own body, other statics come without their bytes.
                if line.contains("size: ") || !allocations.contains_key(&id) {
                    allocations.insert(id, start);
                }
            } else if !std::mem::take(&mut is_second_copy) {
                let (kind, name) = header(line);
                let mut names = segments(&line[name.clone()]);
                let last = names.pop().unwrap_or_default();
                while !names.is_empty() && scopes.insert(names.join("::")) {
                    names.pop();
                }
                let same_name = by_last_name.entry(plain_name(last).into()).or_default();
                same_name.push(items.len());
                items.push(Item {
                    kind,
                    name: start + name.start..start + name.end,
                    end: next,
                    is_const_fn: false,
                });
                is_open = line.trim_end().ends_with('{');
            }
        }
        Self {
            text,
            items,
            by_last_name,
            scopes,
            allocations,
        }
    }

    /// The items whose last segment has this plain name, in order.
    pub fn named(&self, last: &str) -> &[usize] {
        self.by_last_name.get(last).map_or(&[], Vec::as_slice)
    }

    pub fn has_items_within(&self, path: &str) -> bool {
        self.scopes.contains(path)
    }

    pub fn is_const_fn(&self, item: usize) -> bool {
        self.items[item].is_const_fn
    }

    pub fn kind(&self, item: usize) -> ItemKind {
        self.items[item].kind
    }

    pub fn name(&self, item: usize) -> &str {
        &self.text[self.items[item].name.clone()]
    }

    /// What follows the item's name.
    pub fn text(&self, item: usize) -> &str {
        &self.text[self.items[item].name.end..self.items[item].end]
    }

    /// The text from the allocation's first line on.
    pub fn allocation(&self, id: AllocationId) -> Option<&str> {
        self.allocations.get(&id).map(|&start| &self.text[start..])
    }

    /// The allocations that are statics.
    pub fn statics(&self) -> Vec<AllocationId> {
        let is_static = |start: usize| {
            let header = self.text[start..].split_once(" (");
            header.is_some_and(|(_, rest)| rest.starts_with("static: "))
        };
        let statics = self
            .allocations
            .iter()
            .filter(|&(_, &start)| is_static(start));
        statics.map(|(&id, _)| id).collect()
    }
}

fn allocation_id(line: &str) -> Option<AllocationId> {
    let mut cursor = Cursor(line);
    cursor.expect("alloc")?;
    cursor.number().filter(|_| cursor.at(" ("))
}

/// The kind of item that a line begins, and where its name is.
fn header(line: &str) -> (ItemKind, Range<usize>) {
    let mut cursor = Cursor(line);
    let kind = if cursor.eat("fn ") {
        ItemKind::Function
    } else if cursor.eat("static ") {
        let mutable = cursor.eat("mut ");
        ItemKind::Static { mutable }
    } else {
        cursor.eat("const ");
        ItemKind::Constant
    };
    let start = line.len() - cursor.0.len();
    while segment(&mut cursor).is_some() && cursor.eat("::") {}
    (kind, start..line.len() - cursor.0.len())
}

fn segment<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let start = cursor.0;
    if cursor.at("<impl at ") {
        while !cursor
            .take_until(">")?
            .ends_with(|c: char| c.is_ascii_digit())
        {}
    } else {
        cursor.take_while(|c| !":( \n".contains(c));
    }
    Some(&start[..start.len() - cursor.0.len()])
}

/// The segments of an item's name.
pub fn segments(name: &str) -> Vec<&str> {
    let mut cursor = Cursor(name);
    let mut segments = Vec::from_iter(segment(&mut cursor));
    while cursor.eat("::") {
        segments.extend(segment(&mut cursor));
    }
    segments
}
