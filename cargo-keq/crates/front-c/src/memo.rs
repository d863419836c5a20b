//! What a compiler has found out about each file.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use crate::Error;
use crate::file::CFile;

type Answers<T> = HashMap<CFile, Arc<OnceLock<Result<T, Error>>>>;

/// Each answer is worked out once, while other threads that want it wait.
#[derive(Debug)]
pub(crate) struct Memo<T>(Mutex<Answers<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    fn answers(&self) -> MutexGuard<'_, Answers<T>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn has(&self, file: &CFile) -> bool {
        self.answers().contains_key(file)
    }

    pub fn get(&self, file: &CFile, find: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let known = self.answers().get(file).cloned();
        let answer =
            known.unwrap_or_else(|| self.answers().entry(file.clone()).or_default().clone());
        answer.get_or_init(find).clone()
    }
}
