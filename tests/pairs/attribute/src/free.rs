#[keq::equivalent_to("legacy.c", "twice")]
pub const fn constant(n: u32) -> u32 {
    private(n)
}

#[keq::equivalent_to("legacy.c", "twice")]
#[inline(always)]
const fn private(mut n: u32) -> u32 {
    n <<= 1;
    n
}

/// # Safety
/// It has no conditions.
#[unsafe(no_mangle)]
#[keq::equivalent_to("legacy.c")]
pub unsafe extern "C" fn twice(twice: u32) -> u32 {
    twice.wrapping_add(twice)
}

/// The inner function must not be taken for the outer.
#[keq::equivalent_to("legacy.c", "twice")]
pub fn outer(n: u32) -> u32 {
    #[keq::equivalent_to("legacy.c", "twice")]
    fn outer(n: u32) -> u32 {
        n << 1
    }
    outer(n) | 1
}

#[keq::equivalent_to("legacy.c", "twice", requires = r#in < 9)]
#[keq::equivalent_to("legacy.c", "twice")]
pub fn r#loop(r#in: u32) -> u32 {
    r#in % 9 * 2
}

#[keq::equivalent_to("legacy.c", "sum", c_args = (a, b), requires = a < 100 && b < 100)]
pub fn patterns<'a>((a, _): (u8, bool), &b: &'a u8, _: &'a u8) -> u32 {
    u32::from(a + b)
}

macro_rules! scaled {
    ($name:ident($n:ident), $factor:expr, $limit:expr) => {
        #[keq::equivalent_to("legacy.c", "twice", requires = $n < $limit * 2)]
        pub fn $name($n: u32) -> u32 {
            $n % 8 * $factor
        }
    };
}

scaled!(generated(n), 1 + 1, 3 + 1);
scaled!(generated_too_wide(n), 1 + 1, 2 + 3);

macro_rules! annotated {
    ($item:item) => {
        #[keq::equivalent_to("legacy.c", "twice")]
        $item
    };
}

annotated! {
    pub fn passed_whole(n: u32) -> u32 { n << 1 }
}

#[cfg(any())]
#[keq::equivalent_to("legacy.c", "twice")]
pub fn left_out() {}

/// No `cfg` tells a proof's build from the one that ships.
#[allow(unexpected_cfgs)]
#[cfg_attr(all(), keq::equivalent_to("legacy.c", "twice"))]
pub fn two_faced(n: u32) -> u32 {
    if cfg!(keq) { n << 1 } else { n }
}
