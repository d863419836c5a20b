//! The names by which a mutable global is taken for the other program's.

use std::path::Path;

use crate::{Global, Visibility};

/// The words of a global's name, the last first, without what a compiler adds to make it unique.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let unnumbered = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let parts = unnumbered
        .strip_suffix('#')
        .unwrap_or(name)
        .rsplit(['.', ':']);
    parts.filter(|part| part.starts_with(|it: char| !it.is_ascii_digit()))
}

/// A global's name without its module or its function.
pub fn short_name(name: &str) -> &str {
    words(name).next().unwrap_or(name)
}

/// The same in lower case.
pub fn plain_name(name: &str) -> String {
    short_name(name).to_lowercase()
}

/// What tells a variable from others of its [plain name](plain_name).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// The linker knows it by this symbol.
    Linked(String),
    /// The function, the module or else the file that it is private to, in lower case and without underscores.
    Within(String),
}

impl Home {
    /// That of a private variable with this [`Global::name`], which is defined in `file`.
    pub fn of_private(name: &str, file: Option<&str>) -> Self {
        let stem = || Path::new(file?).file_stem()?.to_str();
        let scope = words(name).nth(1).or_else(stem).unwrap_or_default();
        Self::Within(scope.replace(['_', '-'], "").to_lowercase())
    }
}

impl Global {
    /// What tells it from its namesakes.
    pub fn home(&self) -> Home {
        match self.visibility {
            Visibility::Exported | Visibility::Imported => Home::Linked(self.name.clone()),
            _ => Home::of_private(&self.name, self.span.as_ref().map(|it| &*it.file)),
        }
    }
}
