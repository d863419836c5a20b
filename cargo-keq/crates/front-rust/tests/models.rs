//! The models of the standard library give what its routines do.

use std::process::Command;

#[test]
fn models_agree_with_their_routines() {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("models");
    let mut rustc = Command::new("rustc");
    rustc
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["--test", "--edition=2024", "models/lib.rs", "-o"])
        .arg(&program);
    for mut command in [rustc, Command::new(program)] {
        let output = command.output().unwrap();
        let printed = [output.stdout, output.stderr].concat();
        let printed = String::from_utf8_lossy(&printed);
        assert!(output.status.success(), "{printed}");
    }
}
