//! The reports that go to files: the HTML page, and GitHub's job summary.

use std::env;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use keq_report::html::SIGNATURE;

use crate::console::Console;
use crate::error::Error;

/// Replaces the page in `directory` in one step, so that half of one is never seen.
pub fn write_page(directory: &Path, page: &str) -> Result<(), Error> {
    let path = directory.join("index.html");
    let write = || {
        let old = fs::read(&path).unwrap_or_default();
        if !old.is_empty() && !String::from_utf8_lossy(&old).contains(SIGNATURE) {
            let why = "a page that `cargo keq` did not write is there";
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, why));
        }
        keq_cache::write_atomically(&path, page.as_bytes())
    };
    write().map_err(|error| Error::Page(path.clone(), error))
}

/// Does nothing outside GitHub Actions. The annotations and the status do not depend on it.
pub fn append_to_summary(markdown: &str, console: Console) {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    if let Err(error) = file.and_then(|mut file| write!(file, "\n{markdown}\n")) {
        let path = path.display();
        console.warning(&format!("cannot write the job summary to {path}: {error}"));
    }
}
