//! Results that one process keeps for later pairs of the very same programs.

use std::cell::RefCell;
use std::collections::BTreeMap;

use keq_claim::{Pair, Role};

use crate::recorder::{Question, Recording};

/// Each is kept with what was asked of the programs for it, which a pair that uses it rests on too.
pub struct Memo<K, V>(RefCell<BTreeMap<K, (V, Questions)>>);

type Questions = Vec<(Role, Question)>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Ord, V: Clone> Memo<K, V> {
    /// What was kept under the key. The pair's programs are asked its questions again.
    pub fn find(&self, pair: &Pair, key: &K) -> Option<V> {
        let all = self.0.borrow();
        let (value, questions) = all.get(key)?;
        for (role, question) in questions {
            question.put_to(match role {
                Role::Reference => pair.reference.program,
                Role::Candidate => pair.candidate.program,
            });
        }
        Some(value.clone())
    }

    /// Whether nothing is kept.
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Keeps what `work` makes of the pair, if it gives anything.
    pub fn keep(&self, pair: &Pair, key: K, work: impl FnOnce(&Pair) -> Option<V>) {
        let recording = Recording::of(pair);
        if let Some(value) = work(&recording.pair()) {
            self.0
                .borrow_mut()
                .insert(key, (value, recording.questions()));
        }
    }
}
