//! From the words of a command line to flags.

use std::fmt;
use std::path::Path;

use super::rules::takes_value;
use crate::is_among;

/// How many response files one command may name, which ends one that names itself.
const MOST_RESPONSE_FILES: usize = 64;

/// The preprocessor's own flags, which mean the same when they are handed to it directly.
const OF_PREPROCESSOR: &str = "-D* -U* -I* -include* -imacros -isystem* -iquote* -idirafter*";

/// A word, with the next if that is its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Flag {
    pub name: String,
    pub value: Option<String>,
}

impl Flag {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: None,
        }
    }

    pub fn with(name: &str, value: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            value: Some(value.into()),
        }
    }

    /// Its value, if it is `name VALUE` or `name=VALUE`.
    pub fn value_of(&self, name: &str) -> Option<&str> {
        match self.name.strip_prefix(name)? {
            "" => self.value.as_deref(),
            rest => rest.strip_prefix('='),
        }
    }

    pub fn joined(&self) -> String {
        self.words().collect()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name.as_str()).chain(self.value.as_deref())
    }

    /// Whether `pattern`, in which a final `*` is any text, is the flag with or without its value.
    pub fn matches(&self, pattern: &str) -> bool {
        let spellings = [self.name.clone(), self.joined(), self.to_string()];
        spellings.iter().any(|own| match pattern.strip_suffix('*') {
            Some(start) => own.starts_with(start),
            None => own == pattern,
        })
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.words()).join(" "))
    }
}

/// The flags among `words`, with those of response files, and those for the preprocessor taken out
/// of what wraps them. What cannot be read stays as it is, to be refused or dropped later.
pub(crate) fn parse(words: &[String], directory: &Path) -> Vec<Flag> {
    let (mut flags, mut handed_on) = (Vec::new(), Vec::new());
    let mut awaits_value = false;
    for flag in paired(expanded(words, directory)) {
        let is_wrapper = matches!(flag.name.as_str(), "-Xclang" | "-Xpreprocessor");
        let list = flag.name.strip_prefix("-Wp,");
        let list = list.map(|list| Vec::from_iter(list.split(',').map(str::to_owned)));
        match (&flag.value, list) {
            (Some(inner), _)
                if is_wrapper && (awaits_value || is_among(OF_PREPROCESSOR, inner)) =>
            {
                awaits_value = !awaits_value && takes_value(inner);
                handed_on.push(inner.clone());
            }
            (_, Some(list)) if !list.iter().all(|it| is_among("-D* -U*", it)) => {
                let mut list = list.into_iter();
                while let Some(word) = list.next() {
                    match word.as_str() {
                        // Here these name a file.
                        "-MD" | "-MMD" => drop(list.next()),
                        _ => handed_on.push(word),
                    }
                }
            }
            _ => flags.push(flag),
        }
    }
    // A driver puts them after its own.
    flags.extend(paired(handed_on));
    flags
}

fn paired(words: Vec<String>) -> Vec<Flag> {
    let mut words = words.into_iter();
    Vec::from_iter(std::iter::from_fn(|| {
        let name = words.next()?;
        let value = takes_value(&name).then(|| words.next()).flatten();
        Some(Flag { name, value })
    }))
}

fn expanded(words: &[String], directory: &Path) -> Vec<String> {
    let (mut pending, mut all) = (Vec::from_iter(words.iter().rev().cloned()), Vec::new());
    let mut files = 0..MOST_RESPONSE_FILES;
    while let Some(word) = pending.pop() {
        let inner = word.strip_prefix('@').and_then(|name| {
            files.next()?;
            let bytes = keq_limits::read(&directory.join(name)).ok()?;
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            shlex::split(text.trim_start_matches('\u{feff}'))
        });
        match inner {
            Some(inner) => pending.extend(inner.into_iter().rev()),
            None => all.push(word),
        }
    }
    all
}
