//! Paths as a code host knows them.

use std::path::{Component, Path, PathBuf};

use crate::document::Root;

/// An absolute path without `.` and `..`, whether or not it exists.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

impl Root {
    /// A location's file, wherever the process stands.
    pub fn absolute(&self, file: &str) -> PathBuf {
        normalised(&Path::new(&self.workspace_root).join(file))
    }

    /// The top of the repository, or without one the workspace's root.
    pub fn top(&self) -> &Path {
        Path::new(
            self.repository_root
                .as_ref()
                .unwrap_or(&self.workspace_root),
        )
    }

    /// A location's file from the [top](Self::top), unless it lies outside.
    pub fn in_repository(&self, file: &str) -> Option<String> {
        let path = self.absolute(file);
        Some(path.strip_prefix(self.top()).ok()?.to_string_lossy().into())
    }

    /// A location's file as the reader of a pull request would name it.
    pub(crate) fn shown(&self, file: &str) -> String {
        self.in_repository(file).unwrap_or_else(|| file.to_owned())
    }
}
