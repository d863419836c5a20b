//! C that leaves out a part of its result. Uninitialised bits are no zeros.

#[keq::equivalent_to("shapes.c")]
#[keq::equivalent_to("shapes.c", "hello_without_nul")]
pub fn hello() -> String {
    String::from("hi")
}

pub struct View<'a> {
    pub bytes: &'a [u8],
}

#[keq::equivalent_to("shapes.c")]
#[keq::equivalent_to("shapes.c", "empty_view_without_length")]
pub fn empty_view(bytes: &[u8]) -> View<'_> {
    View { bytes: &bytes[..0] }
}

/// The sides differ only at zero, which a made-up value of `sin` would let in.
#[keq::equivalent_to("shapes.c", requires = _angle.sin() > 0.5)]
pub fn is_turned(_angle: f64) -> bool {
    true
}
