use std::{env, process::Command};

fn main() {
    let object = env::var("OUT_DIR").unwrap() + "/legacy.o";
    let mut cc = Command::new(env::var("CC").unwrap_or("cc".into()));
    cc.args(["-c", "-DSHIPPED", "legacy.c", "-o", &object]);
    assert!(cc.status().unwrap().success());
    println!("cargo::rerun-if-changed=legacy.c");
}
