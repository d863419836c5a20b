//! Loops with a closed form.

#[keq::equivalent_to("c/scans.c", returns = |r| r.map_or(-1, |at| at as i64))]
pub fn plain_name_at(path: &str) -> Option<usize> {
    let start = path.rfind('/').map_or(0, |at| at + 1);
    (!path.as_bytes()[start..].contains(&b'.')).then_some(start)
}

#[keq::equivalent_to("c/scans.c")]
pub fn margin(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

#[keq::equivalent_to("c/scans.c", "margin", timeout = 1)]
pub fn margin_of_a_screen(line: &str) -> usize {
    let blanks = line.bytes().take_while(|b| b" \t".contains(b));
    blanks.take(200).count()
}

#[keq::equivalent_to("c/scans.c")]
pub fn has_negative(v: &[i32]) -> bool {
    v.iter().rev().any(|&x| x < 0)
}

#[keq::equivalent_to("c/scans.c", timeout = 1)]
pub fn has_zero_by_short(v: &[u8]) -> bool {
    v.contains(&0)
}

#[keq::equivalent_to("c/scans.c")]
pub fn shift_up(v: &mut [u32]) {
    if let Some(last) = v.len().checked_sub(1) {
        v.copy_within(..last, 1);
    }
}

#[keq::equivalent_to("c/scans.c", timeout = 1)]
pub fn repeat_forty(v: &mut [u8]) {
    if let Some(rest) = v.len().checked_sub(40) {
        v.copy_within(..rest, 40);
    }
}
