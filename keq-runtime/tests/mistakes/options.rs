#![allow(unused_variables)]

#[keq::equivalent_to]
fn no_reference() {}

#[keq::equivalent_to(requires = true)]
fn option_first() {}

#[keq::equivalent_to("a.c", require = true)]
fn misspelt() {}

#[keq::equivalent_to("a.c", colour = true)]
fn unknown() {}

#[keq::equivalent_to("a.c", requires = true, requires = false)]
fn repeated() {}

#[keq::equivalent_to("a.c", requires = "x > 0")]
fn quoted() {}

#[keq::equivalent_to("a.c", c_requires = x > 0)]
fn unquoted() {}

#[keq::equivalent_to("a.c", domain = "all")]
fn wrong_word() {}

#[keq::equivalent_to("a.c", c_flags = "-O2")]
fn no_list() {}

#[keq::equivalent_to("a.c", c_args = [1])]
fn no_tuple() {}

#[keq::equivalent_to("a.c", timeout = 0)]
fn no_time() {}

#[keq::equivalent_to("a.c", unwind)]
fn no_value() {}

#[keq::equivalent_to("a.c", returns = || 0)]
fn no_argument() {}

#[keq::equivalent_to("a.c", len(dat = 1))]
fn unknown_parameter(data: *const u8) {}

#[keq::equivalent_to("a.c", len(data = 1))]
fn length_of_a_slice(data: &[u8]) {}

#[keq::equivalent_to("a.c", len(data = 1), nul_terminated(data))]
fn two_reaches(data: *const u8) {}

#[keq::equivalent_to("a.c", globals(a = A, b = A))]
fn bound_twice() {}

#[keq::equivalent_to(no_value, c_flags = [])]
fn c_flags_for_rust() {}

fn main() {
    // The functions remain, so their callers add no errors.
    misspelt();
}
