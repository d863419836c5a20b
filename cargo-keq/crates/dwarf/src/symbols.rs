//! The symbols of an object file, and which of them each function's code refers to.

use std::rc::Rc;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;

/// The symbols of an object file.
#[derive(Debug, Default)]
pub struct Symbols {
    /// Those that it leaves to the linker.
    pub undefined: FxHashSet<String>,
    /// Those that it defines for other objects.
    pub exported: FxHashSet<String>,
    /// Each function that has code, and what that refers to if it is known.
    functions: FxHashMap<Rc<str>, Option<Vec<Rc<str>>>>,
}

impl Symbols {
    /// Reads the bytes of an object file.
    pub fn read(object: &[u8]) -> Result<Self, Error> {
        let file = crate::parse(object)?;
        let prefix = usize::from(file.format() == object::BinaryFormat::MachO);
        let mut symbols = Self::default();
        let mut names = FxHashMap::default();
        let mut sections: FxHashMap<SectionIndex, Vec<Rc<str>>> = FxHashMap::default();
        for symbol in file.symbols() {
            let name: Rc<str> = symbol.name()?.get(prefix..).unwrap_or_default().into();
            if symbol.is_undefined() {
                symbols.undefined.insert(name.to_string());
            } else if symbol.is_global() {
                symbols.exported.insert(name.to_string());
            }
            if let (SymbolKind::Text, Some(section)) = (symbol.kind(), symbol.section_index()) {
                sections.entry(section).or_default().push(name.clone());
            }
            if symbol.kind() != SymbolKind::Section {
                names.insert(symbol.index(), name);
            }
        }
        for (&section, functions) in &sections {
            // A call within one section needs no relocation.
            let mut references = functions.clone();
            for (_, relocation) in file.section_by_index(section)?.relocations() {
                let section = match relocation.target() {
                    RelocationTarget::Symbol(index) if names.contains_key(&index) => {
                        references.push(names[&index].clone());
                        continue;
                    }
                    RelocationTarget::Symbol(index) => file.symbol_by_index(index)?.section_index(),
                    RelocationTarget::Section(index) => Some(index),
                    _ => None,
                };
                let within = section.and_then(|it| sections.get(&it));
                references.extend(within.into_iter().flatten().cloned());
            }
            let mut references = Some(references).filter(|_| functions.len() == 1);
            for function in functions {
                symbols
                    .functions
                    .insert(function.clone(), references.take());
            }
        }
        Ok(symbols)
    }

    /// Whether the object has code for this function, and did not only inline it.
    pub fn has_code(&self, function: &str) -> bool {
        self.functions.contains_key(function)
    }

    /// The function itself, and every symbol that its code calls or takes the address of. That is
    /// known if it has a section to itself, as rustc gives it by default.
    pub fn references(&self, function: &str) -> Option<&[Rc<str>]> {
        self.functions.get(function)?.as_deref()
    }
}
