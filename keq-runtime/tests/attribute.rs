//! The attribute in an ordinary build. `TRYBUILD=overwrite` rewrites the snapshots.

#![forbid(unsafe_code)]
#![deny(warnings)]

#[test]
fn mistakes_are_pointed_at() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}

macro_rules! doubled {
    ($name:ident, $sum:expr) => {
        #[keq::equivalent_to("absent.c")]
        const fn $name() -> i32 {
            $sum * 2
        }
    };
}

doubled!(six, 1 + 2);

/// Neither the C file nor what the expressions name needs to exist.
#[keq::equivalent_to(
    "absent.c",
    "other",
    requires = absent(n),
    c_requires = "n >= 0",
    domain = "common",
    c_args = (n, None, -1),
    returns = |r| r + ABSENT,
    out(absent, buffer[n + ABSENT] = |r| absent(r)),
    len(p = n, q = 1),
    nul_terminated(s),
    globals(seed = ABSENT),
    c_flags = ["-fwrapv"],
    c_sources = [],
    c_package = "absent",
    c_ub = "exclude",
    hint = ["c.i == rust.n", "c.j == 0"],
    unwind = 300,
    timeout = 120,
)]
#[keq::equivalent_to(absent::function, returns = ignore)]
fn non_null(p: *const u8, q: *mut u8, s: *const u8, n: usize) -> usize {
    [p, q, s].iter().filter(|one| !one.is_null()).count() + n
}

#[test]
fn functions_stay_as_they_are_written() {
    assert_eq!(const { six() }, 6);
    assert_eq!(non_null(&1, &mut 2, std::ptr::null(), 10), 12);
}

#[keq::represents("absent.c", "struct absent", with(T = u8), drop = "absent",
    invariant = absent(self), c_fields(a.b = ABSENT), c_ignores(type), c_flags = ["-DA"])]
#[keq::represents("absent.c", "absent_t", with(T = u16))]
#[derive(Debug, Default)]
struct Represented<T> {
    #[keq(c = "head", next = "next", reversed)]
    items: Vec<T>,
    #[keq(none = usize::MAX)]
    at: Option<usize>,
}

#[test]
fn types_lose_only_their_options() {
    let value = Represented::<u8>::default();
    assert_eq!((value.items.len(), value.at), (0, None));
    assert_eq!(format!("{value:?}"), "Represented { items: [], at: None }");
}
