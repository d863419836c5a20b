//! Only `main` writes the table, and no pair calls `main`.

static mut DAYS: [u8; 4] = [31, 28, 31, 30];

#[keq::equivalent_to("legacy.c", "days_in")]
fn days_written_by_main(month: u32) -> u8 {
    unsafe { DAYS[month as usize % 4] }
}

fn main() {
    unsafe { DAYS[1] = 29 };
    println!("{}", days_written_by_main(1));
}
