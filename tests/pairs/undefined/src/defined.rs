//! C that is defined at 1 though it looks otherwise, and so must not agree with a panic there.
//! After each such function comes its undefined twin.

#[keq::equivalent_to("defined.c", "sends_padding")]
#[keq::equivalent_to("defined.c", "sends_unset")]
pub fn arguments(x: i32) -> i32 {
    assert!(x != 1);
    x
}

#[keq::equivalent_to("defined.c", "adds_open_lane")]
#[keq::equivalent_to("defined.c", "adds_unset")]
pub fn arithmetic(x: i32) -> i32 {
    assert!(x != 1);
    x
}

#[keq::equivalent_to("defined.c", "runs_on")]
#[keq::equivalent_to("defined.c", "runs_into_field")]
pub fn subscripts(x: i32) -> i32 {
    assert!(x != 1);
    x
}

#[keq::equivalent_to("defined.c", "keeps_outer")]
#[keq::equivalent_to("defined.c", "keeps_inner")]
pub fn blocks(x: i32) -> i32 {
    assert!(x != 1);
    x
}

#[keq::equivalent_to("defined.c", "skips_shift")]
#[keq::equivalent_to("defined.c", "takes_shift", c_ub = "deny")]
pub fn arms(x: i32) -> i32 {
    assert!(x != 1);
    x
}

#[keq::equivalent_to("defined.c", "discards_in_arm")]
#[keq::equivalent_to("defined.c", "discards_in_block")]
#[keq::equivalent_to("defined.c", "keeps_from_block")]
pub fn missing_result(x: i32) -> i32 {
    assert!(x != 1);
    x
}
