//! The size of what is read.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

const LARGEST_SOURCE_MIB: u64 = 64;
const LARGEST_FILE_MIB: u64 = 512;

fn require_at_most(mebibytes: u64, bytes: u64) -> io::Result<()> {
    if bytes <= mebibytes << 20 {
        return Ok(());
    }
    let message = format!("it is larger than the limit of {mebibytes} MiB");
    Err(io::Error::new(ErrorKind::FileTooLarge, message))
}

/// Fails unless a compiler can be given `path`, more than once. The error's kind is
/// [`ErrorKind::NotFound`] only if nothing has that name.
pub fn check_source(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path).map_err(|error| match fs::read_link(path) {
        Ok(target) => io::Error::other(format!("it is a link to {}: {error}", target.display())),
        Err(_) => error,
    })?;
    if metadata.is_dir() {
        Err(io::Error::other("it is a folder"))
    } else if !metadata.is_file() {
        Err(io::Error::other("it is a pipe or a device, not a file"))
    } else {
        require_at_most(LARGEST_SOURCE_MIB, metadata.len())
    }
}

/// The bytes of a file, or of a pipe.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(LARGEST_FILE_MIB, path)
}

fn read_at_most(mebibytes: u64, path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let stated = file.metadata()?.len();
    require_at_most(mebibytes, stated)?;
    let mut bytes = Vec::new();
    bytes.try_reserve(stated as usize)?;
    file.take((mebibytes << 20) + 1).read_to_end(&mut bytes)?;
    require_at_most(mebibytes, bytes.len() as u64)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;
    use std::os::unix::fs::symlink;
    use std::path::Path;

    use super::{check_source, read, read_at_most};

    #[test]
    fn the_last_byte_within_a_limit_is_taken_and_the_next_is_not() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let sized = |bytes| file.as_file().set_len(bytes).map(|()| file.path()).unwrap();
        assert_eq!(read_at_most(1, sized(1 << 20)).unwrap().len(), 1 << 20);
        assert!(check_source(sized(64 << 20)).is_ok());
        for (error, limit) in [
            (check_source(sized((64 << 20) + 1)).err(), 64),
            (read(sized((512 << 20) + 1)).err(), 512),
            (read_at_most(1, Path::new("/dev/zero")).err(), 1),
        ] {
            let wanted = format!("it is larger than the limit of {limit} MiB");
            assert_eq!(error.unwrap().to_string(), wanted);
        }
    }

    #[test]
    fn what_is_no_source_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let check = |name: &str| check_source(&folder.path().join(name)).unwrap_err();
        symlink("gone.c", folder.path().join("dangling.c")).unwrap();
        symlink("loop.c", folder.path().join("loop.c")).unwrap();
        for (name, start) in [
            (".", "it is a folder"),
            ("/dev/null", "it is a pipe or a device"),
            ("dangling.c", "it is a link to gone.c: No such file"),
            ("loop.c", "it is a link to loop.c: Too many levels"),
        ] {
            assert!(check(name).to_string().starts_with(start), "{name}");
            assert_ne!(check(name).kind(), ErrorKind::NotFound);
        }
        assert_eq!(check("gone.c").kind(), ErrorKind::NotFound);
    }
}
