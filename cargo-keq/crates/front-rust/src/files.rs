//! Files under `target/keq/` that several processes share.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// A short name for `value`, which changes when it does.
pub fn digest(value: &impl Serialize) -> String {
    let bytes = serde_json::to_vec(value).expect("keys are plain data");
    blake3::hash(&bytes).to_hex()[..32].to_owned()
}

/// What `make` gave when it last ran under the same `key`, or else what it gives now.
/// One process at a time makes it, and the others wait.
pub fn cached<T: Serialize + DeserializeOwned>(
    path: &Path,
    key: &impl Serialize,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let key = digest(key);
    let _lock = lock(&with_suffix(path, ".lock"))?;
    if let Ok((old_key, value)) = read_json::<(String, T)>(path)
        && old_key == key
    {
        return Ok(value);
    }
    // If `make` is cut short, what it leaves behind must not pass for the old result.
    remove(path)?;
    let entry = (key, make()?);
    write_json(path, &entry)?;
    Ok(entry.1)
}

fn lock(path: &Path) -> Result<File, Error> {
    create_directory(path.parent().unwrap_or(path))?;
    let file = File::create(path).map_err(Error::io("create", path))?;
    file.lock().map_err(Error::io("lock", path))?;
    Ok(file)
}

pub fn create_directory(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::io("create", path))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::io("read", path))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = read(path)?;
    let mut reader = serde_json::Deserializer::from_slice(&bytes);
    // Types nest more deeply than the default limit allows.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|cause| Error::unreadable(path, cause))
}

/// Makes room for a new file. Writing over an old one makes ext4 wait for the disk.
pub fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("replace", path)(error)),
        _ => Ok(()),
    }
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    remove(path)?;
    fs::write(path, contents).map_err(Error::io("write", path))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let bytes = serde_json::to_vec(value).map_err(|e| Error::io("write", path)(e.into()))?;
    write(path, bytes)
}

/// Writes a file whose name tells its contents, unless it is there. Others may be reading it.
pub fn write_once(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    if path.exists() {
        return Ok(());
    }
    create_directory(path.parent().unwrap_or(path))?;
    let draft = with_suffix(path, &format!(".{}", std::process::id()));
    write_json(&draft, value)?;
    fs::rename(draft, path).map_err(Error::io("write", path))
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Tells this executable from any other, for results that depend on how it reads its input.
pub fn tool_version() -> impl Serialize {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    file.map(|file| (file.len(), file.modified().ok()))
}
