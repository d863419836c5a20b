//! What a format of `printf` does with the arguments after it.

/// The use of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// An integer or an address is printed, or is a width or a precision.
    Integer,
    /// A `double` is printed.
    Float,
    /// A string is read up to its NUL or its precision.
    String(Precision),
}

/// The most bytes that are read of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// No limit.
    None,
    /// So many.
    Fixed(u64),
    /// The argument before it says, unless that is negative.
    Given,
}

/// One for each argument, in order. `None` for a format that numbers its arguments, stores a count,
/// or has a conversion that is not listed.
pub fn conversions(format: &str) -> Option<Vec<Conversion>> {
    let (mut all, mut rest) = (Vec::new(), format);
    while let Some((_, after)) = rest.split_once('%') {
        let is_modifier = |one: char| one.is_ascii_digit() || "-+ #'*.hlqjztI".contains(one);
        let (modifiers, after) = after.split_at(after.find(|one| !is_modifier(one))?);
        all.extend(modifiers.matches('*').map(|_| Conversion::Integer));
        let mut characters = after.chars();
        match characters.next()? {
            '%' | 'm' => {}
            's' if !modifiers.contains(char::is_alphabetic) => {
                all.push(Conversion::String(match modifiers.split_once('.') {
                    None => Precision::None,
                    Some((_, "*")) => Precision::Given,
                    Some((_, digits)) => Precision::Fixed(digits.parse().ok()?),
                }));
            }
            other if "diouxXcp".contains(other) => all.push(Conversion::Integer),
            other if "eEfFgGaA".contains(other) => all.push(Conversion::Float),
            _ => return None,
        }
        rest = characters.as_str();
    }
    Some(all)
}

#[test]
fn each_argument_has_its_use() {
    use Conversion::{Float, Integer, String};
    let strings = [Precision::None, Precision::Fixed(3), Precision::Given].map(String);
    assert_eq!(
        conversions("%lu%% %-8s %.3s %m %.*s %5.1f").unwrap(),
        [Integer, strings[0], strings[1], Integer, strings[2], Float]
    );
    for other in ["%2$s %1$d", "%n", "%ls", "50%"] {
        assert_eq!(conversions(other), None, "{other}");
    }
}
