//! Loops that take the elements in another order, or by characters.

#[keq::equivalent_to("c/folds.c")]
pub fn total(v: &[u32]) -> u32 {
    v.iter().fold(0, |sum, &x| sum.wrapping_add(x))
}

#[keq::equivalent_to("c/folds.c", "total", timeout = 1)]
pub fn total_of_a_page(v: &[u32]) -> u32 {
    v.iter().take(300).fold(0, |sum, &x| sum.wrapping_add(x))
}

#[keq::equivalent_to("c/folds.c")]
pub fn rises(v: &[i16]) -> usize {
    v.windows(2).filter(|pair| pair[1] > pair[0]).count()
}

#[keq::equivalent_to("c/folds.c")]
pub fn commas(s: &str) -> usize {
    s.chars().filter(|&c| c == ',').count()
}

#[keq::equivalent_to("c/folds.c")]
pub fn wide_characters(s: &str) -> usize {
    s.chars().filter(|&c| c >= '\u{800}').count()
}

#[keq::equivalent_to("c/folds.c", "wide_characters", timeout = 1)]
pub fn wide_characters_but_late_ones(s: &str) -> usize {
    let is_wide = |&(at, c): &(usize, char)| c >= '\u{800}' && (at < 90 || c != '\u{10ffff}');
    s.char_indices().filter(is_wide).count()
}
