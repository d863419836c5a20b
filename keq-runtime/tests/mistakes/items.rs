#[keq::equivalent_to("a.c")]
fn generic<'a, T>(_: &'a T) {}

#[keq::equivalent_to("a.c")]
fn sized<const N: usize>(_: [u8; N]) {}

#[keq::equivalent_to("a.c")]
fn anonymous(_: &impl Copy) {}

#[keq::equivalent_to("a.c")]
async fn later() {}

#[keq::equivalent_to("a.c")]
fn conditional(#[cfg(any())] _: u8) {}

#[keq::equivalent_to("a.c")]
struct Record {}

trait Declared {
    #[keq::equivalent_to("a.c")]
    fn without_body();
}

#[keq::equivalent_to("a.c")]
fn cloned(_: impl FnMut() + Clone) {}

#[keq::equivalent_to("a.c")]
fn copied<F: FnMut() + Copy>(_: F) {}

fn main() {}
