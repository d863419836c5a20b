//! Which callback is called, when, and what becomes of its answer.

#[keq::equivalent_to("c/order.c")]
pub fn twice(f: fn(i32) -> i32, x: i32) -> i32 {
    f(f(x))
}

#[keq::equivalent_to("c/order.c", "twice")]
pub fn twice_generic<F>(mut f: F, x: i32) -> i32
where
    F: FnMut(i32) -> i32 + Send,
{
    let once = f(x);
    f(once)
}

#[keq::equivalent_to("c/order.c", "twice")]
pub fn twice_borrowed(f: &mut impl FnMut(i32) -> i32, x: i32) -> i32 {
    let once = f(x);
    f(once)
}

#[keq::equivalent_to("c/order.c", "twice")]
pub fn twice_if_it_moves(f: fn(i32) -> i32, x: i32) -> i32 {
    match f(x) {
        same if same == x => x,
        other => f(other),
    }
}

#[keq::equivalent_to("c/order.c", "twice")]
pub fn twice_unsigned(f: fn(i32) -> u32, x: i32) -> i32 {
    f(f(x) as i32) as i32
}

#[keq::equivalent_to("c/order.c")]
#[keq::equivalent_to("c/order.c", "bracket_with_a_slip")]
#[keq::equivalent_to("c/order.c", "bracket_shared")]
#[keq::equivalent_to("c/order.c", "bracket_data_first")]
pub fn bracket(x: i32, open: &dyn Fn(i32), close: &dyn Fn(i32)) {
    open(x);
    close(x);
}

#[keq::equivalent_to("c/order.c", "bracket")]
#[keq::equivalent_to("c/order.c", "bracket_shared")]
pub fn bracket_swapped(x: i32, open: &dyn Fn(i32), close: &dyn Fn(i32)) {
    close(x);
    open(x);
}

#[keq::equivalent_to("c/order.c", "bracket")]
pub fn bracket_of_two_types(x: i32, open: impl FnOnce(i32), close: Box<dyn FnOnce(i32)>) {
    open(x);
    close(x);
}

#[keq::equivalent_to("c/order.c", "bracket")]
pub fn bracket_of_two_types_swapped(x: i32, open: impl FnOnce(i32), close: &mut dyn FnMut(i32)) {
    close(x);
    open(x);
}

#[keq::equivalent_to("c/order.c")]
pub fn bracket_shared(x: i32, open: Option<&mut dyn FnMut(i32)>, close: &mut dyn FnMut(i32)) {
    if let Some(open) = open {
        open(x);
    }
    close(x);
}

#[keq::equivalent_to("c/order.c", "bracket_shared", c_args = (x, None, close))]
pub fn only_close(x: i32, close: &mut dyn FnMut(i32)) {
    close(x);
}

#[keq::equivalent_to("c/order.c", "if_data")]
#[keq::equivalent_to("c/order.c", "unguarded")]
pub fn if_any(x: i32, note: Option<impl Fn(i32)>) {
    if let Some(note) = note {
        note(x);
    }
}

#[keq::equivalent_to("c/order.c", "unless_same")]
pub fn even_if_same(x: i32, a: fn(i32), b: &dyn Fn(i32)) {
    a(x);
    b(x);
}

#[keq::equivalent_to("c/order.c")]
pub fn or_default(f: Option<fn(i32) -> i32>, x: i32) -> i32 {
    f.unwrap_or(|x| x)(x)
}

#[keq::equivalent_to("c/order.c", "unless_default")]
pub fn even_if_default(f: fn(i32) -> i32, x: i32) -> i32 {
    f(x)
}

#[keq::equivalent_to("c/order.c", "count")]
pub fn any_of_all(items: &[i32], keep: &mut dyn FnMut(i32) -> bool) -> bool {
    let mut found = false;
    for &item in items {
        found |= keep(item);
    }
    found
}

#[keq::equivalent_to("c/order.c", "count")]
pub fn any_at_once(items: &[i32], mut keep: impl FnMut(i32) -> bool) -> bool {
    items.iter().any(|&item| keep(item))
}

#[keq::equivalent_to("c/order.c", "both")]
pub fn truth_for_low_bit(x: i32, keep: fn(i32) -> bool) -> bool {
    keep(x)
}

#[keq::equivalent_to("c/order.c")]
pub fn midpoint(f: &dyn Fn(f64, u8) -> f64, x: f64) -> f64 {
    f(x, 2)
}

#[keq::equivalent_to("c/order.c", "midpoint")]
pub fn midpoint_negated(f: &dyn Fn(f64, u8) -> f64, x: f64) -> f64 {
    -f(x, 2)
}

static mut LEVEL: i32 = 0;

#[keq::equivalent_to("c/order.c", globals(level = LEVEL))]
pub fn set_and_tell(x: i32, tell: impl FnOnce()) {
    unsafe { LEVEL = x };
    tell();
}

#[keq::equivalent_to("c/order.c", "set_and_tell", globals(level = LEVEL))]
pub fn tell_and_set(x: i32, tell: impl FnOnce()) {
    tell();
    unsafe { LEVEL = x };
}

#[keq::equivalent_to("c/order.c", "bracket_shared", c_args = (x, None, close))]
pub fn one_of_its_own(x: i32, close: fn(i32), other: &dyn Fn(u8)) {
    close(x);
    other(1);
}
