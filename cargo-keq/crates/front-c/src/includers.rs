//! What the files that include a file add to its meaning.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use keq_front_llvm::{Context, Linkage, Module, Value, first_unlike};

use crate::bitcode::Marker;
use crate::file::{CFile, write_atomically};
use crate::loose::mentioned;
use crate::meanings::Way;
use crate::survey::{Survey, is_in_name, source_name};
use crate::{Compiler, Error, Request, usage};

/// Who else gives a file's text a meaning.
#[derive(Clone, Default)]
pub(crate) struct Includers {
    /// Translation units that have to make the same code of it.
    pub rivals: Vec<CFile>,
    /// Whether it is a header that is read without any includer.
    pub are_unknown: bool,
}

/// What is known of the files that the pairs of one file share.
pub(crate) struct Referee<'s, 'c> {
    survey: &'s Survey<'c>,
    compiler: &'c Compiler,
    modules: HashMap<CFile, Result<Module<'c>, Error>>,
}

impl Compiler {
    /// The way's file alone, after the macros that `includer` has defined when it comes to that
    /// file. `None` if it never does.
    pub(crate) fn after_macros_of(
        &self,
        includer: &CFile,
        way: &Way,
    ) -> Result<Option<CFile>, Error> {
        let text = includer.preprocessed(self, way.is_cpp)?;
        let wanted = way.file.canonicalize().ok();
        let (mut macros, mut headers_own) = (Vec::new(), HashSet::new());
        // For each open file of the project, whether the header would include it anew.
        let mut stack: Vec<Option<bool>> = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            if let Some(marker) = Marker::parse(line) {
                if marker.enters {
                    let real = includer.directory.join(&marker.file).canonicalize().ok();
                    if real == wanted {
                        return self.after(includer, &macros, &way.file).map(Some);
                    }
                    let real = real.filter(|_| !marker.is_system);
                    stack.push(real.map(|it| way.closure.contains(&it)));
                } else if marker.returns {
                    stack.pop();
                }
                continue;
            }
            let mut words = line.split(|byte| b" (".contains(byte));
            let (directive, name) = (words.next().unwrap_or_default(), words.next());
            let is_macro = matches!(directive, b"#define" | b"#undef");
            match stack.last().copied().flatten() {
                Some(true) if is_macro => _ = headers_own.insert(name),
                Some(false) if is_macro && !headers_own.contains(&name) => {
                    macros.extend(line.iter().chain(b"\n"));
                }
                Some(false) if is_macro || line.starts_with(b"#pragma pack") => {
                    return Err(Error::Preamble {
                        file: includer.name.clone(),
                        includer: includer.shown_path(),
                        line: String::from_utf8_lossy(line).into_owned(),
                    });
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn after(&self, includer: &CFile, macros: &[u8], file: &Path) -> Result<CFile, Error> {
        let mut alone = includer.at(file)?;
        if !macros.is_empty() {
            let name = Path::new(&includer.path).file_name().unwrap_or_default();
            let stem = format!("macros-of-{}", name.display());
            let path = self.output_file(&stem, &blake3::hash(macros).to_hex());
            let path = path.with_extension("h");
            write_atomically(&path, macros)?;
            alone.flags.force_header(&path);
        }
        Ok(alone)
    }

    /// Whether a header declares all that it uses, and leaves nothing for an includer to define.
    pub(crate) fn is_complete(&self, header: &CFile) -> Result<bool, Error> {
        if !header.declares_all(self) {
            return Ok(false);
        }
        let context = Context::new(self.library())?;
        let survey = Survey::new(self, &context, header, &header.compile(self, "")?)?;
        Ok(!survey.module.variables().any(|it| survey.is_tentative(it)))
    }
}

impl<'s, 'c> Referee<'s, 'c> {
    pub fn new(compiler: &'c Compiler, survey: &'s Survey<'c>) -> Self {
        Self {
            survey,
            compiler,
            modules: HashMap::new(),
        }
    }

    /// Fails if what the request's function reaches of the `files` is not the same wherever they are
    /// included. The first is the function's own.
    pub fn check(
        &mut self,
        request: &Request,
        files: &[(&CFile, &Includers)],
    ) -> Result<(), Error> {
        if (files.iter()).all(|(_, it)| it.rivals.is_empty() && !it.are_unknown) {
            return Ok(());
        }
        let mut modules = vec![self.survey.module];
        for (file, _) in &files[1..] {
            modules.push(self.module(file)?);
        }
        let function = self.survey.function(&request.function)?.function;
        let named = (request.requires.iter().chain(&request.globals))
            .flat_map(|text| text.split(|it| !is_in_name(it)))
            .filter_map(|name| modules[0].symbol(name));
        let starts = Vec::from_iter(named.chain([function]));
        let mut reached = Vec::from_iter(starts.iter().flat_map(|&it| mentioned(it, &modules)));
        reached.sort_by_key(|it| it.name());
        reached.dedup();

        let is_open = |it: &&Value<'c>| it.is_constant_variable() && self.survey.is_tentative(**it);
        if files[0].1.are_unknown
            && let Some(variable) = reached.iter().find(is_open)
        {
            return Err(Error::Tentative {
                name: variable.name().into_owned(),
                file: files[0].0.name.clone(),
            });
        }
        for (&(file, includers), own) in files.iter().zip(modules) {
            let is_root = |it: &&Value<'c>| {
                own.symbol(&it.name()) == Some(**it)
                    && (starts.contains(it) || it.linkage() <= Some(Linkage::InlineCopy))
            };
            for rival in &includers.rivals {
                let theirs = self.module(rival)?;
                let roots = reached.iter().filter(is_root).filter_map(|&ours| {
                    let counterpart = theirs.symbol(&ours.name())?;
                    (counterpart.linkage() < Some(Linkage::Declaration))
                        .then_some((ours, counterpart))
                });
                if let Some(unlike) = first_unlike(roots.collect(), judge) {
                    return Err(Error::Rival {
                        name: source_name(unlike)
                            .map_or("a literal".to_owned(), |it| format!("`{it}`")),
                        file: file.name.clone(),
                        units: [file, rival].map(CFile::shown_path).into(),
                    });
                }
            }
        }
        Ok(())
    }

    fn module(&mut self, file: &CFile) -> Result<Module<'c>, Error> {
        let known = self.modules.entry(file.clone());
        let parse = || self.survey.parse(&file.settle(self.compiler)?.1);
        known.or_insert_with(parse).clone()
    }
}

/// What the code of two globals does not show.
fn judge(ours: Value<'_>, theirs: Value<'_>) -> Option<bool> {
    // `__FILE__` holds the path by which each includer has come here.
    let source = |it: Value<'_>| {
        let text = String::from_utf8(it.constant_bytes()?).ok()?;
        let path = PathBuf::from(text.strip_suffix('\0')?);
        let is_source = path.extension().is_some_and(|it| it == "c" || it == "h");
        Some(path.file_name()?.to_owned()).filter(|_| is_source && source_name(it).is_none())
    };
    if source(ours).is_some() && source(ours) == source(theirs) {
        return Some(true);
    }
    // An includer may write a `static` that its own file leaves alone.
    let is_fixed = |it: Value<'_>| it.is_constant_variable() || usage::is_never_written(it);
    let is_variable = ours.kind() == keq_front_llvm::ValueKind::Variable;
    let is_input = crate::survey::is_header_static(ours);
    (is_variable && !is_input && is_fixed(ours) && !is_fixed(theirs)).then_some(false)
}
