use keq::equivalent_to;

extern "C" {
    fn helper(c: i32) -> i32;
    fn mtx_rank(size: i32) -> i32;
    fn tolower(c: i32) -> i32;
    fn tower_height(floors: i32) -> i32;
}

/// Without `own.c`, nothing says that this `ffs` is the library's.
#[equivalent_to("names.c", c_flags = ["-std=c11"], c_sources = ["own.c"])]
#[equivalent_to("names.c", c_flags = ["-std=c11"])]
pub fn lowest_channel(mask: i32) -> i32 {
    (mask.trailing_zeros() as i32 + 1) % 33
}

/// An optimiser takes the program's `ffs` for the library's, unless it is told not to.
#[equivalent_to("names.c", "lowest_channel", c_flags = ["-std=c11"], c_sources = ["own.c"])]
#[equivalent_to("names.c", "lowest_channel", c_flags = ["-O2"], c_sources = ["own.c"])]
#[equivalent_to("names.c", "lowest_channel", c_flags = ["-O2", "-fno-builtin"], c_sources = ["own.c"])]
pub fn lowest_channel_from_zero(mask: i32) -> i32 {
    (mask.trailing_zeros() as i32 + 1) % 33 - 1
}

#[equivalent_to("names.c")]
pub fn fold_letter(c: i32) -> i32 {
    unsafe { tolower(c) }
}

#[equivalent_to("names.c", "fold_letter")]
pub fn fold_letter_by_its_bit(c: i32) -> i32 {
    c | 32
}

/// No linker would find the `static` one.
#[equivalent_to("names.c")]
pub fn next_letter(c: i32) -> i32 {
    unsafe { helper(c & 127) }
}

#[equivalent_to("names.c")]
pub fn taller(floors: i32) -> i32 {
    unsafe { tower_height(mtx_rank(floors)) }
}

#[equivalent_to("names.c", "taller")]
pub fn taller_in_turn(floors: i32) -> i32 {
    unsafe { mtx_rank(tower_height(floors)) }
}

/// clang's own `floor` is an instruction or a call, as the processor allows.
#[equivalent_to("names.c")]
#[equivalent_to("names.c", c_sources = ["own.c"])]
pub fn whole_part(x: f64) -> f64 {
    x.floor()
}

#[equivalent_to("own.c", requires = y == 1.0)]
pub fn fmax(x: f64, y: f64) -> f64 {
    x.max(y)
}
