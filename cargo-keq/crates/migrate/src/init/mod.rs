//! `cargo keq init`: what a package's manifest needs before its first pair.

mod manifest;
mod origin;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use keq_front_rust::{Selected, Workspace};
use keq_report::human::GOOD;
use keq_report::text::printable;
use toml_edit::Value;

use self::manifest::Manifest;
use self::origin::Origin;
use super::inventory::{has_extension, own_files};
use crate::{Error, Host, real, relative, shown};

const SHARED: [&str; 2] = ["workspace", "dependencies"];
const OWN: [&str; 1] = ["dependencies"];
const TABLE: [&str; 3] = ["package", "metadata", "keq"];

/// The command's own flags.
#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// Take `keq` from this repository [default: from where this program came]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit to take with `--git`
    #[arg(long, requires = "git", conflicts_with_all = ["tag", "branch"])]
    rev: Option<String>,
    /// The tag to take with `--git`
    #[arg(long, requires = "git", conflicts_with = "branch")]
    tag: Option<String>,
    /// The branch to take with `--git`
    #[arg(long, requires = "git")]
    branch: Option<String>,
    /// Take `keq` from this checkout
    #[arg(long, value_name = "DIRECTORY", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// The C files' compilation database [default: the nearest that is found]
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// Pair each function of this dependency, or else of the package, with the C function of its name
    #[arg(long, value_name = "DEPENDENCY", num_args = 0..=1)]
    port: Option<Option<String>>,
    /// The C of `--port`, as paths or patterns [default: the package's `.c` files]
    #[arg(long, value_name = "PATTERN", num_args = 1.., requires = "port")]
    c_files: Vec<String>,
    /// The dependency at whose root `--c-files` start
    #[arg(long, value_name = "DEPENDENCY", requires = "c_files")]
    c_package: Option<String>,
}

impl Flags {
    fn origin(&self) -> Result<Option<Origin>, Error> {
        let commits = [
            ("rev", &self.rev),
            ("tag", &self.tag),
            ("branch", &self.branch),
        ];
        let commit = commits
            .iter()
            .find_map(|&(key, it)| Some((key, it.clone()?)));
        match &self.git {
            Some(url) => Ok(Some(Origin::Git(url.clone(), commit))),
            None => self.path.as_deref().map(Origin::checkout).transpose(),
        }
    }
}

/// The manifests, as they are to be.
struct Setup<'a> {
    workspace: &'a Workspace,
    /// The workspace's comes first.
    manifests: Vec<Manifest>,
    /// Whether a dependency was given a source that other machines lack.
    is_local: bool,
}

/// Changes the manifests, and says what it has done.
pub fn run(host: &dyn Host, flags: &Flags) -> Result<String, Error> {
    let workspace = Workspace::load(&host.request())?;
    let mut setup = Setup {
        workspace: &workspace,
        manifests: vec![Manifest::read(workspace.root())?],
        is_local: false,
    };
    let members = workspace.members()?;
    if flags.port.is_some() && members.len() != 1 {
        return Err(Error::WhosePort);
    }
    for member in members {
        if member.root() != workspace.root() {
            setup.manifests.push(Manifest::read(member.root())?);
        }
        let own = match member.root() == workspace.root() {
            true => 0,
            false => setup.manifests.len() - 1,
        };
        setup.add_dependency(member, own, flags.origin()?)?;
        setup.add_settings(member, own, flags.compile_commands.as_deref())?;
        if let Some(dependency) = &flags.port {
            setup.add_port(member, own, dependency.as_deref(), flags)?;
        }
    }

    let mut text = String::new();
    for manifest in &setup.manifests {
        manifest.save()?;
        let file = shown(&manifest.path, workspace.root());
        for change in &manifest.changes {
            text += &format!(
                "{GOOD}set{GOOD:#} {}\n",
                printable(&format!("{change} of {file}"))
            );
        }
    }
    if text.is_empty() {
        text += "already set up; nothing was changed\n";
    }
    if setup.is_local {
        text += "note: only this machine has that source; for CI, run `cargo keq init --git URL`\n";
    }
    text += "\nNext:\n";
    Ok(text + if flags.port.is_none() { PAIRING } else { "" } + PROVING)
}

const PAIRING: &str =
    "  cargo keq suggest --write    pairs the Rust functions that are named after C functions
  cargo keq init --port        or pairs them all from the manifest, and leaves the source as it is
";
const PROVING: &str = "  cargo keq                    proves the pairs
  cargo keq coverage           lists what is left to port, leaves first";

impl Setup<'_> {
    /// `own` is the index of the member's manifest.
    fn add_dependency(
        &mut self,
        member: Selected,
        own: usize,
        chosen: Option<Origin>,
    ) -> Result<(), Error> {
        let root = self.workspace.root();
        let name = member.keq().unwrap_or("keq".to_owned());
        let is_declared = self.manifests[0]
            .get(&[SHARED[0], SHARED[1], &name])
            .is_some();
        let is_shared = match member.keq() {
            Some(_) => self.manifests[own]
                .get(&[OWN[0], &name, "workspace"])
                .is_some(),
            None => is_declared || self.workspace.is_shared(),
        };
        let origin = match chosen {
            None if member.keq().is_some() || (is_shared && is_declared) => None,
            None => Some(Origin::of_this_program()?),
            chosen => chosen,
        };
        if let Some(origin) = origin {
            let project = root.ancestors().find(|it| it.join(".git").exists());
            let project = project.unwrap_or(root);
            let (at, table, folder) = match is_shared {
                true => (0, &SHARED[..], root),
                false => (own, &OWN[..], member.root()),
            };
            let keys = origin.keys(folder, project).into_iter();
            let keys = keys.map(|(key, value)| (key, value.into()));
            self.manifests[at].depend(table, &name, keys.collect())?;
            self.is_local |= origin.is_local(project);
        }
        if is_shared && member.keq().is_none() {
            self.manifests[own].depend(&OWN, &name, vec![("workspace", true.into())])?;
        }
        Ok(())
    }

    fn add_port(
        &mut self,
        member: Selected,
        own: usize,
        dependency: Option<&str>,
        flags: &Flags,
    ) -> Result<(), Error> {
        let manifest = &mut self.manifests[own];
        let ports = manifest.get(&[&TABLE[..], &["port"]].concat());
        let mut ports = (0..).map_while(|index| ports?.get(index));
        if ports.any(|it| it.get("crate").and_then(|it| it.as_str()) == dependency) {
            return Ok(());
        }
        let mut patterns = flags.c_files.clone();
        if patterns.is_empty() {
            let files =
                own_files(member.root(), self.workspace).filter(|it| has_extension(it, "c"));
            let all = files.map(|it| relative(&it.with_file_name("*.c"), member.root()));
            patterns.extend(BTreeSet::from_iter(all));
        }
        if patterns.is_empty() {
            return Err(Error::NoPortFiles);
        }
        let mut port = Vec::from_iter(dependency.map(|it| ("crate", it.into())));
        port.extend((flags.c_package.as_ref()).map(|it| ("c_package", it.into())));
        port.push(("c_files", Value::from_iter(patterns)));
        manifest.append(&TABLE, "port", port)
    }

    fn add_settings(
        &mut self,
        member: Selected,
        own: usize,
        database: Option<&Path>,
    ) -> Result<(), Error> {
        const DATABASE: &str = "compile_commands";
        if database.is_none() && member.has_c_settings()? {
            return Ok(());
        }
        let files = Vec::from_iter(own_files(member.root(), self.workspace));
        let found = || {
            let nearest = |files: Vec<PathBuf>| {
                let all = files
                    .into_iter()
                    .filter(|it| it.ends_with("compile_commands.json"));
                all.min_by_key(|it| it.components().count())
            };
            let shared = || own_files(self.workspace.root(), self.workspace).collect();
            nearest(files.clone()).or_else(|| nearest(shared()))
        };
        let database = database.map(real).or_else(found);
        let manifest = &mut self.manifests[own];
        if let Some(database) = database {
            keq_front_c::listed_files(&database)?;
            let path = relative(&database, member.root());
            let old = manifest.get(&[&TABLE[..], &[DATABASE]].concat());
            if old.and_then(|it| it.as_str()) != Some(&path) {
                manifest.set(&TABLE, DATABASE, path.into())?;
            }
            return Ok(());
        }
        let root = real(member.root());
        let headers = files.iter().filter(|it| has_extension(it, "h"));
        let folders = headers.filter_map(|header| {
            let mut around = header.strip_prefix(&root).ok()?.ancestors();
            around.find(|it| it.ends_with("include") || it.ends_with("inc"))
        });
        let flags = BTreeSet::from_iter(folders.map(|it| format!("-I{}", it.display())));
        if !flags.is_empty() {
            manifest.set(&TABLE, "c_flags", Value::from_iter(flags))?;
        }
        Ok(())
    }
}
