//! Each function uses one of two items that MIR, the debug info or a symbol calls alike.

mod unwinding;

fn mix(x: u32) -> u32 { x ^ 1 }

struct Mixer;

impl Mixer {
    fn mix(x: u32) -> u32 { x ^ 2 }
    fn provided(x: u32) -> u32 { x ^ 1 }
}

trait Mix {
    fn mix(x: u32) -> u32;
    fn provided(x: u32) -> u32 { x ^ 2 }
}

impl Mix for Mixer {
    fn mix(x: u32) -> u32 { Mixer::provided(x) }
}

macro_rules! turner {
    ($name:ident, $bits:expr) => {
        struct $name;
        impl $name { fn turn(&self, x: u32) -> u32 { x ^ $bits } }
    };
}
turner!(Left, 1);
turner!(Right, 2);

#[inline(never)]
fn keep<T>(value: T) -> T { value }

struct Defer<F: FnMut()>(F);

impl<F: FnMut()> Drop for Defer<F> {
    fn drop(&mut self) { (self.0)() }
}

mod alloc {
    pub mod boxed {
        pub struct Box<T: core::ops::DerefMut<Target = u32>>(pub T);

        impl<T: core::ops::DerefMut<Target = u32>> Drop for Box<T> {
            fn drop(&mut self) { *self.0 ^= 1 }
        }
    }
}

#[keq::equivalent_to("flip.c", "flip")]
pub fn method_beside_function(x: u32) -> u32 { mix(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn method_beside_function_other(x: u32) -> u32 { Mixer::mix(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn trait_beside_inherent(x: u32) -> u32 { <Mixer as Mix>::mix(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn trait_beside_inherent_other(x: u32) -> u32 { <Mixer as Mix>::provided(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn made_by_a_macro(x: u32) -> u32 { Left.turn(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn made_by_a_macro_other(x: u32) -> u32 { Right.turn(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn nested_functions(x: u32) -> u32 { { fn inner(x: u32) -> u32 { x ^ 2 } inner(x); } fn inner(x: u32) -> u32 { x ^ 1 } inner(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn nested_functions_other(x: u32) -> u32 { { fn inner(x: u32) -> u32 { x ^ 1 } inner(x); } fn inner(x: u32) -> u32 { x ^ 2 } inner(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn dependency_method(x: u32) -> u32 { engines::fold(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn dependency_method_other(x: u32) -> u32 { engines::Narrow::fold(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_type(x: u32) -> u32 { engines::stir_plainly(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_type_other(x: u32) -> u32 { engines::Engine::stir(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_function(x: u32) -> u32 { engines::decode_one(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_function_other(x: u32) -> u32 { engines::decode_two(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_functions_together(x: u32) -> u32 { engines::decode_two(x); engines::decode_one(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_functions_together_other(x: u32) -> u32 { engines::decode_one(x); engines::decode_two(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_static(x: u32) -> u32 { x ^ engines::OLD_KEYS[x as usize & 1] }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_static_other(x: u32) -> u32 { x ^ engines::KEYS[x as usize & 1] }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_guard(x: u32) -> u32 { let mut x = x; engines::Guard(&mut x); x }

#[keq::equivalent_to("flip.c", "flip")]
pub fn renamed_guard_other(x: u32) -> u32 { let mut x = x; engines::Idle(&mut x); x }

#[keq::equivalent_to("flip.c", "flip")]
pub fn two_releases(x: u32) -> u32 { old_steps::step(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn two_releases_other(x: u32) -> u32 { new_steps::step(x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn statics_of_two_releases(x: u32) -> u32 { x ^ old_steps::KEYS[x as usize & 1] }

#[keq::equivalent_to("flip.c", "flip")]
pub fn statics_of_two_releases_other(x: u32) -> u32 { x ^ new_steps::KEYS[x as usize & 1] }

#[keq::equivalent_to("flip.c", "flip")]
pub fn enums_of_two_releases(x: u32) -> u32 { x ^ keep(old_steps::Mode::Plain) as u32 }

#[keq::equivalent_to("flip.c", "flip")]
pub fn enums_of_two_releases_other(x: u32) -> u32 { x ^ keep(new_steps::Mode::Plain) as u32 }

#[keq::equivalent_to("flip.c", "flip")]
pub fn guard_with_a_closure(x: u32) -> u32 { let mut x = x; Defer(|| x ^= 1); x }

#[keq::equivalent_to("flip.c", "flip")]
pub fn guard_with_a_closure_other(x: u32) -> u32 { let mut x = x ^ 1; Defer(|| x ^= 1); x }

#[keq::equivalent_to("flip.c", "flip")]
pub fn guards_in_two_blocks(x: u32) -> u32 {
    let mut x = x;
    { struct Guard<'a>(&'a mut u32); let _idle = Guard(&mut x); }
    struct Guard<'a>(&'a mut u32);
    impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 ^= 1 } }
    Guard(&mut x);
    x
}

#[keq::equivalent_to("flip.c", "flip")]
pub fn guards_in_two_blocks_other(x: u32) -> u32 {
    let mut x = x;
    struct Guard<'a>(&'a mut u32);
    impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 ^= 1 } }
    Guard(&mut 0);
    { struct Guard<'a>(&'a mut u32); let _idle = Guard(&mut x); }
    x
}

#[keq::equivalent_to("flip.c", "flip")]
pub fn guard_behind_a_table(x: u32) -> u32 { engines::TABLE[0](x) }

#[keq::equivalent_to("flip.c", "flip")]
pub fn guard_behind_a_table_other(x: u32) -> u32 { engines::TABLE[0](x) ^ 1 }

#[keq::equivalent_to("flip.c", "flip")]
pub fn own_box(x: u32) -> u32 { let mut x = x; alloc::boxed::Box(&mut x); x }

#[keq::equivalent_to("flip.c", "flip")]
pub fn own_box_other(x: u32) -> u32 { let mut x = x ^ 1; alloc::boxed::Box(&mut x); x }
