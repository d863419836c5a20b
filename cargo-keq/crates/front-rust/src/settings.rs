//! The options that a manifest sets for all of its pairs.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::{env, fs};

use keq_ir::{Effect, OnUndefined};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{DEV, Error, RELEASE};

/// One `metadata.keq` table, the same options in an attribute, or several laid over each other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub c_flags: Vec<String>,
    pub c_sources: Vec<String>,
    pub c_ub: Option<OnUndefined>,
    pub ignores: Vec<Effect>,
    pub domain: Option<Domain>,
    pub unwind: Option<NonZeroU32>,
    pub timeout: Option<u64>,
    pub compile_commands: Option<PathBuf>,
}

/// Which inputs to compare.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Common,
}

const KEYS: &str = "`c_flags`, `c_sources`, `c_ub`, `compile_commands`, `domain`, `ignores`, \
                    `profile`, `timeout` and `unwind`";

const EFFECTS: &str = r#"a list of "errno", "stdout", "stderr" and "exit_status""#;

impl Settings {
    /// Reads `keq` from the `metadata` of a manifest's `package` or `workspace` section, as it
    /// holds in `profile`.
    pub fn read(
        metadata: &Value,
        section: &str,
        manifest: &Path,
        profile: &str,
    ) -> Result<Self, Error> {
        let folder = manifest.parent().unwrap_or(manifest);
        let mut table = metadata["keq"].clone();
        let others = match table.as_object_mut() {
            Some(own) if section == "package" => {
                own.remove("port");
                "`port`, "
            }
            _ => "",
        };
        Self::parse(&table, others, folder, profile).map_err(|problem| Error::Settings {
            table: format!("{section}.metadata.keq"),
            manifest: manifest.to_owned(),
            problem,
        })
    }

    /// Messages list the keys that `others` have read before these.
    pub fn parse(
        table: &Value,
        others: &str,
        folder: &Path,
        profile: &str,
    ) -> Result<Self, String> {
        let mut settings = Self::default();
        if table.is_null() {
            return Ok(settings);
        }
        for (key, value) in table.as_object().ok_or("it must be a table")? {
            let entry = Entry { key, value };
            match key.as_str() {
                "c_flags" => settings.c_flags = entry.read("a list of strings")?,
                "c_sources" => settings.c_sources = entry.read("a list of paths")?,
                "c_ub" => settings.c_ub = entry.read(r#""exclude" or "deny""#)?,
                "ignores" => settings.ignores = entry.read(EFFECTS)?,
                "domain" => settings.domain = entry.read("\"common\"")?,
                "unwind" => settings.unwind = entry.read("a positive whole number")?,
                "timeout" => {
                    let seconds: NonZeroU32 = entry.read("a positive whole number of seconds")?;
                    settings.timeout = Some(seconds.get().into());
                }
                "compile_commands" => {
                    settings.compile_commands = Some(folder.join(entry.read::<String>("a path")?));
                }
                "profile" => {}
                _ => return Err(format!("unknown key `{key}`; the keys are {others}{KEYS}")),
            }
        }
        (settings.c_flags).extend(profile_flags(&table["profile"], profile, folder)?);
        Ok(settings)
    }

    /// These settings followed by `inner`: its lists are appended, and its other values win.
    pub fn then(&self, inner: Self) -> Self {
        Self {
            c_flags: [self.c_flags.as_slice(), &inner.c_flags].concat(),
            c_sources: [self.c_sources.as_slice(), &inner.c_sources].concat(),
            c_ub: inner.c_ub.or(self.c_ub),
            ignores: [self.ignores.as_slice(), &inner.ignores].concat(),
            domain: inner.domain.or(self.domain),
            unwind: inner.unwind.or(self.unwind),
            timeout: inner.timeout.or(self.timeout),
            compile_commands: inner
                .compile_commands
                .or_else(|| self.compile_commands.clone()),
        }
    }
}

/// The `c_flags` of the `wanted` profile. A mistake in any profile's table is an error.
fn profile_flags(tables: &Value, wanted: &str, folder: &Path) -> Result<Vec<String>, String> {
    let mut flags = Vec::new();
    if tables.is_null() {
        return Ok(flags);
    }
    let no_table = "`profile` must hold a table for each profile, such as `profile.release`";
    for (name, table) in tables.as_object().ok_or(no_table)? {
        if name != wanted && !is_profile(name, folder) {
            return Err(format!("cargo has no profile `{name}`"));
        }
        for (key, value) in table.as_object().ok_or(no_table)? {
            if key != "c_flags" {
                return Err(format!(
                    "unknown key `{key}` in `profile.{name}`; the only key is `c_flags`"
                ));
            }
            let key = &format!("profile.{name}.{key}");
            let own = Entry { key, value }.read("a list of strings")?;
            if name == wanted {
                flags = own;
            }
        }
    }
    Ok(flags)
}

/// Flags under a misspelt name would never apply.
fn is_profile(name: &str, folder: &Path) -> bool {
    let defines = |file: PathBuf| {
        let table: toml::Table = fs::read_to_string(file).ok()?.parse().ok()?;
        table.get("profile")?.get(name).map(drop)
    };
    let manifests = folder.ancestors().map(|it| it.join("Cargo.toml"));
    let variable = format!(
        "CARGO_PROFILE_{}_INHERITS",
        name.to_uppercase().replace('-', "_")
    );
    [DEV, RELEASE, "test", "bench"].contains(&name)
        || env::var_os(variable).is_some()
        || (manifests.chain(cargo_config2::Walk::new(folder))).any(|it| defines(it).is_some())
}

pub struct Entry<'a> {
    pub key: &'a str,
    pub value: &'a Value,
}

impl Entry<'_> {
    pub fn read<T: DeserializeOwned>(&self, expected: &str) -> Result<T, String> {
        T::deserialize(self.value)
            .map_err(|_| format!("`{}` must be {expected}, not {}", self.key, self.value))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::{Value, json};

    use super::{Domain, Settings};

    fn parse(table: Value) -> Result<Settings, String> {
        Settings::parse(&table, "", Path::new("/root"), "release")
    }

    #[test]
    fn inner_settings_follow_or_replace_outer_ones() {
        let outer = json!({
            "c_flags": ["-DA"], "timeout": 5, "domain": "common", "compile_commands": "b/c.json"
        });
        let profile = json!({"dev": {"c_flags": ["-DD"]}, "release": {"c_flags": ["-DR"]}});
        let inner = json!({"profile": profile, "c_flags": ["-UA"], "timeout": 9});
        assert_eq!(
            parse(outer).unwrap().then(parse(inner).unwrap()),
            Settings {
                c_flags: vec!["-DA".into(), "-UA".into(), "-DR".into()],
                timeout: Some(9),
                domain: Some(Domain::Common),
                compile_commands: Some("/root/b/c.json".into()),
                ..Settings::default()
            }
        );
    }

    #[test]
    fn a_wrong_value_is_named_with_what_belongs_there() {
        for (table, problem) in [
            (json!("x"), "it must be a table"),
            (
                json!({"c_flags": "-O2"}),
                r#"`c_flags` must be a list of strings, not "-O2""#,
            ),
            (
                json!({"c_ub": "ignore"}),
                r#"`c_ub` must be "exclude" or "deny", not "ignore""#,
            ),
            (
                json!({"profile": {"dev": {"timeout": 1}}}),
                "unknown key `timeout` in `profile.dev`; the only key is `c_flags`",
            ),
            (
                json!({"profile": {"debug": {}}}),
                "cargo has no profile `debug`",
            ),
            (
                json!({"unwind": 0}),
                "`unwind` must be a positive whole number, not 0",
            ),
        ] {
            assert_eq!(parse(table), Err(problem.into()));
        }
    }
}
