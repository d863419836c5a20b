//! Builds small packages, and holds what is read from them against what they really do.

mod execution;
mod types;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use keq_front_rust::{Pair, Request, collect, serve_as_rustc_wrapper};
use libtest_mimic::Arguments;
use serde_json::Value;

fn main() -> ExitCode {
    if let Some(status) = serve_as_rustc_wrapper() {
        return status;
    }
    // The end-to-end tests build there too, so the macro is compiled once for each profile.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("target");
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("CARGO_TARGET_DIR", target) };
    let trials = [execution::trials(), types::trials()].into_iter().flatten();
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// The pairs of `fixtures/NAME.rs`. The fixtures are one workspace, so the macro is built once.
fn pairs_of(name: &str, profile: Option<&str>) -> Vec<Pair> {
    static WRITTEN: std::sync::Once = std::sync::Once::new();
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    WRITTEN.call_once(|| write_workspace(&root));
    let request = Request {
        manifest_path: Some(root.join("Cargo.toml")),
        packages: vec![name.to_owned()],
        profile: profile.map(str::to_owned),
        offline: true,
        quiet: true,
        ..Request::default()
    };
    collect(&request, &NoPorts).unwrap().pairs
}

struct NoPorts;

impl keq_front_rust::CReader for NoPorts {
    fn definitions(
        &self,
        _: &keq_front_rust::CReference,
        _: &[std::path::PathBuf],
        _: &Path,
        _: &Path,
    ) -> Result<Vec<keq_front_rust::Definitions>, String> {
        Err("no fixture has a port".to_owned())
    }
}

fn write_workspace(root: &Path) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let quoted = |path: &str| Value::from(here.join(path).to_str());
    let keq = quoted("../../../keq-runtime");
    for name in ["library", "signatures", "faults", "dependency"] {
        let source = quoted(&format!("tests/packages/fixtures/{name}.rs"));
        let dependency = match name {
            "signatures" | "faults" => "dependency.path = '../dependency'",
            _ => "",
        };
        let manifest = format!(
            "package = {{ name = '{name}', edition = '2024' }}\nlib.path = {source}\n\
             [dependencies]\nkeq.path = {keq}\n{dependency}\n"
        );
        fs::create_dir_all(root.join(name)).unwrap();
        fs::write(root.join(name).join("Cargo.toml"), manifest).unwrap();
    }
    let workspace = "[workspace]\nresolver = '3'\nmembers = ['library', 'signatures', 'faults']\n";
    fs::write(root.join("Cargo.toml"), workspace).unwrap();
}
