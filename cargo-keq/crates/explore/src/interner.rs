//! Small numbers for keys that are compared often.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Gives equal keys one index.
pub(crate) struct Interner<K> {
    keys: Vec<K>,
    indices: FxHashMap<K, usize>,
}

impl<K> Default for Interner<K> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            indices: FxHashMap::default(),
        }
    }
}

impl<K: Clone + Eq + Hash> Interner<K> {
    pub fn intern(&mut self, key: K) -> usize {
        *self.indices.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }

    pub fn get(&self, index: usize) -> &K {
        &self.keys[index]
    }
}
