//! Changing a manifest, and leaving the rest of it as it is written.

use std::fs;
use std::path::{Path, PathBuf};

use keq_front_rust::line_ending;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::Error;

/// The keys that say where a dependency comes from.
const SOURCE_KEYS: &str = "git rev tag branch path version registry workspace";

pub struct Manifest {
    pub path: PathBuf,
    document: DocumentMut,
    /// The document, with the file's own line endings and byte order mark.
    text: String,
    /// What was done to it, a line each.
    pub changes: Vec<String>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("Cargo.toml");
        let text = fs::read_to_string(&path).map_err(Error::unreadable(&path))?;
        Self::parse(path, text)
    }

    fn parse(path: PathBuf, text: String) -> Result<Self, Error> {
        Ok(Self {
            document: text.parse().map_err(Error::unreadable(&path))?,
            path,
            text,
            changes: Vec::new(),
        })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        (keys.iter()).try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// Gives the dependency `name` in `table` this source, and keeps its other keys.
    pub fn depend(
        &mut self,
        table: &[&str],
        name: &str,
        source: Vec<(&str, Value)>,
    ) -> Result<(), Error> {
        let old = self.get(&[table, &[name]].concat());
        let old = old.and_then(|it| it.clone().into_value().ok());
        let old = old.as_ref().and_then(Value::as_inline_table);
        let is_source = |key: &str| SOURCE_KEYS.split(' ').any(|it| it == key);
        let others = old.into_iter().flatten().filter(|(key, _)| !is_source(key));
        let others = others.map(|(key, value)| (key, value.clone()));
        let mut new = InlineTable::from_iter(source.into_iter().chain(others));
        new.fmt();
        let text = |value: &Value| value.clone().decorated("", "").to_string();
        let has = |(key, value)| old.and_then(|it| it.get(key)).map(text) == Some(text(value));
        if old.is_some_and(|it| it.len() == new.len()) && new.iter().all(has) {
            return Ok(());
        }
        self.set(table, name, new.into())
    }

    /// Sets `key` in `table`, which is made if need be.
    pub fn set(&mut self, table: &[&str], key: &str, mut value: Value) -> Result<(), Error> {
        let name = table.join(".");
        self.changes.push(format!("`{key} = {value}` in [{name}]"));
        let inner = self.table(table)?;
        match inner.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(inner.insert(key, value.into())),
        }
        self.text = carried_over(&self.text, &self.document.to_string());
        Ok(())
    }

    /// Adds a table with these `values` to the list of tables that `key` is in `table`.
    pub fn append(
        &mut self,
        table: &[&str],
        key: &str,
        values: Vec<(&str, Value)>,
    ) -> Result<(), Error> {
        let name = format!("{}.{key}", table.join("."));
        let changes = values
            .iter()
            .map(|(key, value)| format!("`{key} = {value}` in [[{name}]]"));
        self.changes.extend(changes);
        let (new, path) = (Table::from_iter(values), self.path.clone());
        let inner = self.table(table)?;
        if !inner.contains_key(key) {
            // An inline table turns it into an array.
            inner.insert(key, Item::ArrayOfTables(ArrayOfTables::new()));
        }
        match inner.get_mut(key) {
            Some(Item::ArrayOfTables(all)) => all.push(new),
            Some(Item::Value(Value::Array(all))) => all.push(new.into_inline_table()),
            _ => {
                return Err(Error::unreadable(&path)(format!(
                    "`{name}` is no list of tables"
                )));
            }
        }
        self.text = carried_over(&self.text, &self.document.to_string());
        Ok(())
    }

    /// The table at this `path`, which is made if need be.
    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike, Error> {
        let mut inner: &mut dyn TableLike = self.document.as_table_mut();
        for part in path {
            let mut new = Table::new();
            new.set_implicit(true);
            // An inline table turns the new one into its own kind.
            if !inner.contains_key(part) {
                inner.insert(part, Item::Table(new));
            }
            let next = inner.get_mut(part).and_then(Item::as_table_like_mut);
            let no_table = || format!("`{}` is no table", path.join("."));
            inner = next.ok_or_else(|| Error::unreadable(&self.path)(no_table()))?;
        }
        Ok(inner)
    }

    pub fn save(&self) -> Result<(), Error> {
        if !self.changes.is_empty() {
            keq_front_rust::overwrite(&self.path, &self.text)?;
        }
        Ok(())
    }
}

/// `original` with the lines changed that differ in `after`, which is as the parser prints it.
fn carried_over(original: &str, after: &str) -> String {
    let (ending, body) = (
        line_ending(original),
        original.trim_start_matches('\u{feff}'),
    );
    let old = Vec::from_iter(body.split_inclusive('\n'));
    let [before, after] = [body, after].map(|it| Vec::from_iter(it.lines()));
    let same = |(a, b): &(&&str, &&str)| a == b;
    let start = before.iter().zip(&after).take_while(same).count();
    let backwards = before[start..]
        .iter()
        .rev()
        .zip(after[start..].iter().rev());
    let end = backwards.take_while(same).count();

    let mut text = original[..original.len() - body.len()].to_owned() + &old[..start].concat();
    if start > 0 && !text.ends_with('\n') {
        text += ending;
    }
    text.extend(
        after[start..after.len() - end]
            .iter()
            .flat_map(|line| [line, ending]),
    );
    text + &old[old.len() - end..].concat()
}

#[test]
fn only_the_new_lines_change() {
    let edited = |text: &str| {
        let mut manifest = Manifest::parse(PathBuf::new(), text.into()).unwrap();
        for _ in 0..2 {
            let source = vec![("path", "a b".into())];
            manifest.depend(&["dependencies"], "keq", source).unwrap();
        }
        let table = ["package", "metadata", "keq"];
        manifest.set(&table, "unwind", 1.into()).unwrap();
        assert_eq!(manifest.changes.len(), 2);
        manifest.text
    };
    assert_eq!(
        edited(
            "\u{feff}[package] # a\r\nname  = 'x'\n\r\n[dependencies]\r\nz = '1' # b\r\n\r\n# c\r\n[lib]"
        ),
        "\u{feff}[package] # a\r\nname  = 'x'\n\r\n[package.metadata.keq]\r\nunwind = 1\r\n\r\n\
         [dependencies]\r\nz = '1' # b\r\nkeq = { path = \"a b\" }\r\n\r\n# c\r\n[lib]"
    );
    assert_eq!(
        edited(
            "[package]\nmetadata = {}\n[dependencies]\nkeq = { git = 'x', optional = true } # d"
        ),
        "[package]\nmetadata = { keq = { unwind = 1 } }\n\
         [dependencies]\nkeq = { path = \"a b\", optional = true } # d\n"
    );
}
