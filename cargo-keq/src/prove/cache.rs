//! The flags of the proof cache.

use std::env;
use std::path::{self, Path, PathBuf};

use clap::Args;
use keq_cache::Cache;

use crate::error::Error;

#[derive(Args)]
#[command(next_help_heading = "Proving")]
pub struct CacheFlags {
    /// Rely on no earlier proof, and keep none
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Where proofs are kept [default: target/keq/cache]
    #[arg(long, global = true, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

impl CacheFlags {
    /// The cache to use, if any. `directory` is `target/keq`.
    pub fn open(&self, directory: &Path) -> Result<Option<Cache>, Error> {
        if self.no_cache {
            return Ok(None);
        }
        let directory = (self.cache_dir.clone()).unwrap_or_else(|| directory.join("cache"));
        // A version number would not tell two commits apart.
        let tool = env::current_exe().and_then(|tool| keq_cache::digest_of_file(&tool));
        Ok(Some(Cache {
            directory: path::absolute(directory).map_err(Error::Cache)?,
            version: format!(
                "{} {}",
                tool.map_err(Error::Cache)?,
                keq_solver::solver_version()
            ),
        }))
    }
}
