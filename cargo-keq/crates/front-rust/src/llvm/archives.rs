//! Finds the bitcode that defines a symbol among rlibs.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use keq_front_llvm::{Dialect, Source};
use object::read::ReadCache;
use object::read::archive::{ArchiveFile, ArchiveOffset};
use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;

use crate::Error;

type Failure = Box<dyn std::error::Error>;
/// The member that defines each symbol.
type Index = FxHashMap<Vec<u8>, ArchiveOffset>;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// Rlibs of one origin. Each one's index is read when a search first gets to it.
pub struct Archives {
    files: Vec<(PathBuf, OnceCell<Result<Index, String>>)>,
    dialect: Dialect,
}

impl Archives {
    pub fn new(paths: impl Iterator<Item = PathBuf>, dialect: Dialect) -> Self {
        Self {
            files: paths.map(|path| (path, OnceCell::new())).collect(),
            dialect,
        }
    }

    pub fn in_directory(directory: &Path, dialect: Dialect) -> Result<Self, Error> {
        let entries = fs::read_dir(directory).map_err(Error::io("list", directory))?;
        let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
        paths.retain(|path| path.extension().is_some_and(|kind| kind == "rlib"));
        paths.sort();
        Ok(Self::new(paths.into_iter(), dialect))
    }

    /// The symbols that the rlib of this crate defines.
    pub fn symbols(&self, crate_name: &str) -> Result<Vec<String>, Error> {
        let mut symbols = Vec::new();
        for (path, _) in &self.files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(&format!("lib{crate_name}-")) {
                let index = index(path).map_err(|e| Error::unreadable(path, e))?;
                symbols.extend(
                    index
                        .keys()
                        .map(|it| String::from_utf8_lossy(it).into_owned()),
                );
            }
        }
        Ok(symbols)
    }

    /// Whether some member defines `symbol`, as far as can be told.
    pub fn may_define(&self, symbol: &str) -> bool {
        !matches!(self.locate(symbol), Ok(None))
    }

    pub fn module(&self, symbol: &str) -> Result<Option<Source>, String> {
        let Some((path, offset)) = self.locate(symbol)? else {
            return Ok(None);
        };
        let bitcode = bitcode(path, offset).map_err(|e| Error::unreadable(path, e).to_string())?;
        Ok(bitcode.map(|bytes| Source {
            name: format!("{} at {}", path.display(), offset.0),
            bytes,
            dialect: self.dialect,
        }))
    }

    fn locate(&self, symbol: &str) -> Result<Option<(&Path, ArchiveOffset)>, String> {
        for (path, known) in &self.files {
            let read = || index(path).map_err(|e| Error::unreadable(path, e).to_string());
            if let Some(&offset) = known.get_or_init(read).as_ref()?.get(symbol.as_bytes()) {
                return Ok(Some((path, offset)));
            }
        }
        Ok(None)
    }
}

fn index(path: &Path) -> Result<Index, Failure> {
    let data = ReadCache::new(File::open(path)?);
    let symbols = ArchiveFile::parse(&data)?.symbols()?.into_iter().flatten();
    symbols
        .map(|symbol| {
            let symbol = symbol?;
            Ok((symbol.name().to_vec(), symbol.offset()))
        })
        .collect()
}

/// `None` for machine code alone, as from a C library that a build script has bundled.
fn bitcode(path: &Path, member: ArchiveOffset) -> Result<Option<Vec<u8>>, Failure> {
    let data = ReadCache::new(File::open(path)?);
    let bytes = ArchiveFile::parse(&data)?.member(member)?.data(&data)?;
    if bytes.starts_with(BITCODE_MAGIC) {
        return Ok(Some(bytes.to_vec()));
    }
    let object = object::File::parse(bytes)?;
    let section = object.section_by_name(".llvmbc");
    Ok(section.map(|s| s.data().map(<[u8]>::to_vec)).transpose()?)
}
