//! Preprocessing many files in one process. Most of a short run of clang is its start.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use crate::compiler::in_parallel;
use crate::file::CFile;
use crate::{Compiler, clang};

/// Fewer files than this gain nothing, since the driver has to be asked first.
const FEWEST: usize = 4;
/// The compiler frees nothing between files.
const MOST: usize = 100;

impl Compiler {
    /// Learns what the `files` include, where that is quicker together. What fails here is left to
    /// the file's own run, which can say why.
    pub(crate) fn preprocess<'f>(&self, files: impl Iterator<Item = &'f CFile>, jobs: usize) {
        let mut alike = HashMap::<_, Vec<_>>::new();
        for file in files.filter(|it| self.reuses_bitcode && !self.included.has(it)) {
            (alike.entry((&file.directory, &file.flags)).or_default()).push(file);
        }
        let batches = alike.values().flat_map(|all| {
            all.chunks(all.len().div_ceil(jobs.max(1)).min(MOST))
                .filter(|it| it.len() >= FEWEST)
        });
        in_parallel(batches.collect(), jobs, |it| self.preprocess_batch(it));
    }

    /// The `files` have the same directory and flags.
    fn preprocess_batch(&self, files: &[&CFile]) -> Option<()> {
        let source = |file: &&CFile| file.translate(self, "", |it| Ok(it.source.to_owned())).ok();
        let sources: Vec<PathBuf> = files.iter().map(source).collect::<Option<_>>()?;
        let plan = files[0].translate(self, "", |it| it.preprocessing_plan());
        let plan = plan.ok()?;
        let mut commands = plan.lines().filter(|it| it.contains("\"-cc1\""));
        let mut words = shlex::split(commands.next()?)?;
        (commands.next().is_none() && words.pop()? == sources[0].to_str()?).then_some(())?;
        let (mut command, directory) = (Command::new(&words[0]), &files[0].directory);
        command.current_dir(directory).env("PWD", directory);
        command.args(&words[1..]).args(&sources);
        let ran = keq_limits::output_within(&mut command, clang::TIME_LIMIT).ok()?;
        ran.status.success().then_some(())?;

        let (mut starts, mut at) = (Vec::new(), 0);
        for line in ran.stdout.split_inclusive(|&byte| byte == b'\n') {
            let name = (line.strip_prefix(b"# 1 \"")).and_then(|it| it.strip_suffix(b"\"\n"));
            let next = sources.get(starts.len());
            if name.is_some() && name == next.map(|it| it.as_os_str().as_encoded_bytes()) {
                starts.push(at);
            }
            at += line.len();
        }
        (starts.len() == files.len()).then_some(())?;
        starts.push(at);
        for (file, ends) in files.iter().zip(starts.windows(2)) {
            let text = &ran.stdout[ends[0]..ends[1]];
            let find = || file.translate(self, "", |it| it.included_by(text).map(Arc::new));
            self.included.get(file, find).ok()?;
        }
        Some(())
    }
}
