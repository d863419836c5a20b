#[keq::equivalent_to("a.c", out())]
#[keq::equivalent_to("a.c", out = q)]
#[keq::equivalent_to("a.c", out("q"))]
#[keq::equivalent_to("a.c", out(q, q))]
#[keq::equivalent_to("a.c", out(q), out(r))]
#[keq::equivalent_to("a.c", out(dst[]))]
#[keq::equivalent_to("a.c", out(dst[4, 4]))]
#[keq::equivalent_to("a.c", out(q = 1))]
#[keq::equivalent_to("a.c", out(q = |a, b| a))]
#[keq::equivalent_to(nothing, out(q))]
fn one() -> u8 {
    1
}

#[keq::equivalent_to("a.c", out(q))]
fn nothing() {}

#[keq::equivalent_to("a.c", with())]
#[keq::equivalent_to("a.c", with(u8, 4))]
#[keq::equivalent_to("a.c", with(T = u8))]
#[keq::equivalent_to("a.c", with(T = u8, N = 4, T = i8))]
#[keq::equivalent_to("a.c", with(T = 4, N = 4))]
#[keq::equivalent_to("a.c", with(T = u8, N = Vec<u8>))]
#[keq::equivalent_to("a.c", with(T = u8, N = 4), with(T = i8, N = 4))]
fn generic<T, const N: usize>(_: [T; N]) {}

fn main() {}
