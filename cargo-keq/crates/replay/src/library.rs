//! What a run needs to know of a shared object: its symbols, and where it refers to them.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;
use std::path::Path;

use object::elf::Sym64;
use object::read::elf::ElfFile64;
use object::{
    Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable,
    RelocationTarget, SymbolKind,
};

use crate::Error;

/// A weak symbol's binding, in the high half of its `st_info`.
const WEAK: u8 = 2 << 4;

/// Addresses count from where the object is loaded.
pub struct Library {
    /// The file with every import made weak, so that it loads although some are defined nowhere.
    pub loadable: Vec<u8>,
    /// How far its segments reach.
    pub size: u64,
    /// The symbols that the dynamic linker resolves, by name.
    pub links: BTreeMap<String, Link>,
    definitions: Vec<Definition>,
}

/// A symbol that the dynamic linker resolves.
pub struct Link {
    /// Where the object defines it itself.
    pub own_address: Option<u64>,
    /// The code tests whether it is defined.
    pub is_weak: bool,
    /// Each word that holds its address, and what is added to that.
    pub uses: Vec<(u64, i64)>,
}

struct Definition {
    symbol: String,
    addresses: Range<u64>,
    kind: SymbolKind,
}

impl Library {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(Error::at(path))?;
        let file = ElfFile64::<Endianness>::parse(&*bytes)?;
        let mut definitions = Vec::new();
        for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
            definitions.push(Definition {
                symbol: String::from_utf8_lossy(symbol.name_bytes()?).into_owned(),
                addresses: symbol.address()..symbol.address() + symbol.size(),
                kind: symbol.kind(),
            });
        }
        let ends = file.segments().map(|one| one.address() + one.size());
        Ok(Self {
            loadable: weaken_imports(&file),
            size: ends.max().unwrap_or(0),
            links: links(&file)?,
            definitions,
        })
    }

    /// Whether it needs this symbol from elsewhere.
    pub fn imports(&self, symbol: &str) -> bool {
        (self.links.get(symbol)).is_some_and(|link| link.own_address.is_none())
    }

    pub fn function(&self, symbol: &str) -> Option<u64> {
        let found = self.definitions.iter().find(|one| one.symbol == symbol);
        found.map(|definition| definition.addresses.start)
    }

    /// The variable of at least `size` bytes with this symbol or demangled path, if it defines one.
    pub fn variable(&self, name: &str, size: u64) -> Result<Option<u64>, Error> {
        let is_it = |definition: &&Definition| {
            matches!(definition.kind, SymbolKind::Data | SymbolKind::Tls)
                && (definition.symbol == name
                    || format!("{:#}", rustc_demangle::demangle(&definition.symbol)) == name)
        };
        let found: Vec<&Definition> = self.definitions.iter().filter(is_it).collect();
        let problem = match found[..] {
            [] => return Ok(None),
            [one] if one.kind == SymbolKind::Tls => "is thread-local",
            [one] if one.addresses.end - one.addresses.start < size => "was optimised",
            [one] => return Ok(Some(one.addresses.start)),
            _ => "shares its name with another",
        };
        let what = format!("the value of `{name}`, which {problem}");
        Err(Error::Unsupported(what))
    }
}

fn links(file: &ElfFile64<'_>) -> Result<BTreeMap<String, Link>, Error> {
    let mut links = BTreeMap::new();
    let Some(symbols) = file.dynamic_symbol_table() else {
        return Ok(links);
    };
    for (at, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            continue;
        };
        let symbol = symbols.symbol_by_index(index)?;
        if symbol.kind() != SymbolKind::Tls {
            let link = links.entry(symbol.name()?.to_owned()).or_insert(Link {
                own_address: symbol.is_definition().then(|| symbol.address()),
                is_weak: symbol.is_weak(),
                uses: Vec::new(),
            });
            link.uses.push((at, relocation.addend()));
        }
    }
    Ok(links)
}

fn weaken_imports(file: &ElfFile64<'_>) -> Vec<u8> {
    let mut bytes = file.data().to_vec();
    let table = file.section_by_name(".dynsym");
    if let Some((start, _)) = table.and_then(|section| section.file_range()) {
        for symbol in file.dynamic_symbols().filter(ObjectSymbol::is_undefined) {
            let entry = start as usize + symbol.index().0 * size_of::<Sym64<Endianness>>();
            let info = &mut bytes[entry + offset_of!(Sym64<Endianness>, st_info)];
            *info = *info & 0x0f | WEAK;
        }
    }
    bytes
}
