/// Whether `body` returns in a process of its own, which it may end or change the globals of.
#[rustfmt::skip]
fn returns_alone(test: &str, body: impl FnOnce()) -> bool {
    if std::env::var_os("KEQ_TEST_IS_ALONE").is_some() {
        std::println!("<started>");
        body();
        std::println!("<returned>");
        std::process::exit(0);
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args([test, "--nocapture", "--include-ignored"]);
    let output = child.env("KEQ_TEST_IS_ALONE", "1").output().unwrap();
    std::eprint!("{}", std::string::String::from_utf8_lossy(&output.stderr));
    let printed = std::string::String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("<started>"), "no test is named {}", test);
    printed.contains("<returned>")
}
