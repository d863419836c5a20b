//! Towers of functions, each of which calls the one below twice: too many calls to inline.

macro_rules! tower {
    ($level:ident: $below:ident $name:ident $($rest:ident)*) => {
        $level!($name, $below);
        tower!($level: $name $($rest)*);
    };
    ($level:ident: $top:ident) => {};
}

macro_rules! mix {
    ($name:ident, $below:ident) => {
        pub fn $name(x: u32) -> u32 {
            x ^ $below($below(x.wrapping_add(3)).wrapping_sub(x))
        }
    };
}

fn mix0(x: u32) -> u32 {
    let x = x ^ (x >> 15);
    (x << 3).wrapping_add(x).wrapping_add(61)
}
tower!(mix: mix0 mix1 mix2 mix3 mix4 mix5 mix6 mix7 mix8 mix9 mix10 mix11 mix12 mix13 mix14 mix15 mix16 mix17);

#[keq::equivalent_to("c/towers.c")]
pub fn mix18(x: u32) -> u32 {
    x ^ mix17(mix17(x.wrapping_add(3)).wrapping_sub(x))
}

#[keq::equivalent_to("c/towers.c", "mix18")]
pub fn mix18_but_for_one(x: u32) -> u32 {
    mix18(x) ^ u32::from(x == 123_456)
}

/// No name says which functions correspond.
pub mod renamed {
    use super::mix0 as a;
    tower!(mix: a b c d e f g h i j k l m n o p q r);

    #[keq::equivalent_to("c/towers.c", "mix18")]
    pub fn s(x: u32) -> u32 {
        x ^ r(r(x.wrapping_add(3)).wrapping_sub(x))
    }
}

/// Only the leaf is wrong.
pub mod wrong_leaf {
    fn mix0(x: u32) -> u32 {
        super::mix0(x) ^ 4
    }
    tower!(mix: mix0 mix1 mix2 mix3 mix4 mix5 mix6 mix7 mix8 mix9 mix10 mix11 mix12 mix13 mix14 mix15 mix16 mix17);

    #[keq::equivalent_to("c/towers.c")]
    pub fn mix18(x: u32) -> u32 {
        x ^ mix17(mix17(x.wrapping_add(3)).wrapping_sub(x))
    }
}

// Every level overflows, and panics, unless its argument is small.
macro_rules! small {
    ($name:ident, $below:ident) => {
        fn $name(x: u32) -> u32 {
            ($below($below(x) % 1000) & 0xffff) + x * 7
        }
    };
}

fn small0(x: u32) -> u32 {
    x * 40503 + 1
}
tower!(small: small0 small1 small2 small3 small4 small5 small6 small7 small8 small9 small10 small11 small12 small13 small14 small15 small16 small17 small18);

#[keq::equivalent_to("c/towers.c")]
pub fn small_top(x: u32) -> u32 {
    small18(x & 0xff)
}

#[keq::equivalent_to("c/towers.c", requires = x < 5000)]
#[keq::equivalent_to("c/towers.c", requires = x < 5000 || x == u32::MAX)]
pub fn small_top_of_any(x: u32) -> u32 {
    small6(x)
}

macro_rules! stir {
    ($name:ident, $below:ident) => {
        fn $name(state: &mut [u32; 2]) {
            $below(state);
            state[0] ^= 77;
            $below(state);
        }
    };
}

fn stir0(state: &mut [u32; 2]) {
    state[0] = state[0].wrapping_add(state[1]);
    state[1] = state[0] ^ state[1].wrapping_mul(5);
}
tower!(stir: stir0 stir1 stir2 stir3 stir4 stir5 stir6 stir7 stir8 stir9 stir10 stir11 stir12 stir13 stir14 stir15 stir16 stir17 stir18);

#[keq::equivalent_to("c/towers.c")]
pub fn stirred(x: u32) -> u32 {
    let mut state = [x, 1];
    stir18(&mut state);
    state[1]
}

/// Right if the callee's writes were lost.
#[keq::equivalent_to("c/towers.c", "stirred")]
pub fn stirred_in_vain(x: u32) -> u32 {
    stir18(&mut [x, 1]);
    1
}

#[keq::equivalent_to("c/towers.c", "stirred")]
pub fn stirred_from_two(x: u32) -> u32 {
    let mut state = [x, 2];
    stir18(&mut state);
    state[1]
}

// C's buffers start uninitialised.
macro_rules! spread {
    ($name:ident, $below:ident) => {
        fn $name(out: &mut [u32; 2], x: u32) {
            let mut inner = [0; 2];
            $below(&mut inner, x);
            $below(out, inner[0].wrapping_add(inner[1]));
        }
    };
}

fn spread0(out: &mut [u32; 2], x: u32) {
    *out = [x.wrapping_mul(3), x ^ 5];
}
tower!(spread: spread0 spread1 spread2 spread3 spread4 spread5 spread6 spread7 spread8 spread9 spread10 spread11 spread12 spread13 spread14 spread15 spread16 spread17 spread18);

#[keq::equivalent_to("c/towers.c", "spread18")]
pub fn spread_top(out: &mut [u32; 2], x: u32) {
    spread18(out, x);
}

macro_rules! sum {
    ($name:ident, $below:ident) => {
        fn $name(bytes: &[u8], h: u32) -> u32 {
            match bytes {
                [] => h,
                [_, rest @ ..] => $below(rest, $below(bytes, h)),
            }
        }
    };
}

fn sum0(bytes: &[u8], h: u32) -> u32 {
    (bytes.iter()).fold(h, |h, &byte| h.wrapping_mul(31).wrapping_add(byte.into()))
}
tower!(sum: sum0 sum1 sum2 sum3 sum4 sum5 sum6 sum7 sum8 sum9 sum10 sum11 sum12 sum13 sum14 sum15 sum16 sum17);

#[keq::equivalent_to("c/towers.c")]
pub fn sum18(bytes: &[u8], h: u32) -> u32 {
    match bytes {
        [] => h,
        [_, rest @ ..] => sum17(rest, sum17(bytes, h)),
    }
}

#[keq::equivalent_to("c/towers.c", "sum18")]
pub fn sum18_of_the_front(bytes: &[u8], h: u32) -> u32 {
    match bytes {
        [] => h,
        [front @ .., _] => sum17(front, sum17(bytes, h)),
    }
}
