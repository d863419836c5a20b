//! A program as C and as Rust, each in its own idiom, so that the two are not the same terms.

use super::program::{Expression, Int, Operator, Program, Statement, Test};

const RESULT: Int = Int {
    is_signed: true,
    bits: 64,
};
const BYTE: Int = Int {
    is_signed: false,
    bits: 8,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Rust,
}

impl Language {
    pub fn ty(self, Int { is_signed, bits }: Int) -> String {
        match (self, is_signed) {
            (Self::C, true) => format!("int{bits}_t"),
            (Self::C, false) => format!("uint{bits}_t"),
            (Self::Rust, true) => format!("i{bits}"),
            (Self::Rust, false) => format!("u{bits}"),
        }
    }

    /// The function `name`, with the `leading` parameters and then the program's, its locals,
    /// and `body`.
    pub fn function(self, name: &str, leading: &str, program: &Program, body: &str) -> String {
        let declare = |(index, &ty): (usize, &Int)| match self {
            Self::C => format!("{} v{index}", self.ty(ty)),
            Self::Rust => format!("mut v{index}: {}", self.ty(ty)),
        };
        let declared = Vec::from_iter(program.variables.iter().enumerate().map(declare));
        let (parameters, locals) = declared.split_at(program.parameters);
        let parameters = parameters.join(", ");
        let (head, keyword) = match self {
            Self::C => (format!("int64_t {name}({leading}{parameters})"), ""),
            Self::Rust => (
                format!("pub fn {name}({leading}{parameters}) -> i64"),
                "let ",
            ),
        };
        let locals = String::from_iter(locals.iter().map(|it| format!("{keyword}{it} = 0; ")));
        format!("{head} {{ {locals}{body} }}\n")
    }

    /// Some of the program's statements, on one line.
    pub fn statements(self, program: &Program, statements: &[Statement]) -> String {
        Vec::from_iter(statements.iter().map(|it| self.statement(program, it))).join(" ")
    }

    fn statement(self, program: &Program, statement: &Statement) -> String {
        match statement {
            Statement::Assign(variable, value) => {
                format!(
                    "v{variable} = {};",
                    self.value(value, program.variables[*variable])
                )
            }
            Statement::If(test, then) => {
                format!(
                    "if ({}) {{ {} }}",
                    self.test(test),
                    self.statement(program, then)
                )
            }
            Statement::Repeat(count, body) => {
                let (count, body) = (self.value(count, BYTE), self.statement(program, body));
                match self {
                    Self::C => format!("for (int n = {count} % 8; n > 0; n--) {{ {body} }}"),
                    Self::Rust => format!("for _ in 0..({count} & 7) {{ {body} }}"),
                }
            }
            Statement::Return(value) => format!("return {};", self.value(value, RESULT)),
            Statement::Nothing => String::new(),
        }
    }

    fn test(self, test: &Test) -> String {
        let [left, right] = test.operands.each_ref().map(|it| self.value(it, test.ty));
        format!("{left} {} {right}", test.comparison)
    }

    /// The expression's value, converted to `ty`.
    fn value(self, expression: &Expression, ty: Int) -> String {
        let plain = match (expression, self) {
            (Expression::Variable(index), _) => format!("v{index}"),
            (Expression::Constant(value), Self::C) => format!("{value:#x}ull"),
            (Expression::Constant(value), Self::Rust) => format!("{value:#x}u64"),
            (Expression::Cast(through, operand), _) => self.value(operand, *through),
            (Expression::Binary(operator, own, operands), _) => {
                let [left, right] = operands.each_ref().map(|it| self.value(it, *own));
                match self {
                    Self::C => format!(
                        "({})({})",
                        self.ty(*own),
                        in_c(*operator, *own, &left, &right)
                    ),
                    Self::Rust => in_rust(*operator, *own, &left, &right),
                }
            }
            (Expression::Select(test, operands), _) => {
                let [yes, no] = operands.each_ref().map(|it| self.value(it, ty));
                match self {
                    Self::C => format!("{} ? {yes} : {no}", self.test(test)),
                    Self::Rust => format!("if {} {{ {yes} }} else {{ {no} }}", self.test(test)),
                }
            }
            (Expression::CountOnes(own, operand), Self::C) => {
                format!("ones((uint{}_t){})", own.bits, self.value(operand, *own))
            }
            (Expression::CountOnes(own, operand), Self::Rust) => {
                format!("{}.count_ones()", self.value(operand, *own))
            }
            (Expression::Table(entries, index), _) => {
                let entries = entries.map(|entry| entry.to_string()).join(", ");
                let index = self.value(index, BYTE);
                match self {
                    Self::C => format!("(uint8_t[]){{{entries}}}[{index} & 15]"),
                    Self::Rust => format!("([{entries}] as [u8; 16])[{index} as usize % 16]"),
                }
            }
        };
        match self {
            Self::C => format!("(({})({plain}))", self.ty(ty)),
            Self::Rust => format!("(({plain}) as {})", self.ty(ty)),
        }
    }
}

/// What [`in_c`] calls. Being calls, they keep clang from folding what is undefined.
pub const C_PRELUDE: &str = "#include <stddef.h>
#include <stdint.h>
static int ones(uint64_t x) { x -= x >> 1 & 0x5555555555555555; \
x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333); \
x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f; x += x >> 8; x += x >> 16; return (x + (x >> 32)) & 127; }
static __int128 least(__int128 a, __int128 b) { return a < b ? a : b; }
static __int128 most(__int128 a, __int128 b) { return a - least(a, b) + b; }
static uint64_t rotated(uint64_t x, unsigned n, unsigned bits) { n %= bits; return n ? x << n | x >> (bits - n) : x; }
static uint64_t opaque(uint64_t x) { return x; }
";

fn in_c(operator: Operator, ty: Int, left: &str, right: &str) -> String {
    let (bits, name) = (ty.bits, Language::C.ty(ty));
    let wrapping = |sign| format!("(uint64_t){left} {sign} (uint64_t){right}");
    let plain = |sign| format!("({name})opaque({left}) {sign} {right}");
    match operator {
        Operator::Add => wrapping("+"),
        Operator::Subtract => format!("(uint64_t){left} + ~(uint64_t){right} + 1"),
        Operator::Multiply => wrapping("*"),
        Operator::And => format!("~(~{left} | ~{right})"),
        Operator::Or => wrapping("|"),
        Operator::Xor => wrapping("^"),
        Operator::ShiftLeft => format!("(uint64_t){left} << (uint8_t){right} % {bits}"),
        Operator::ShiftRight => format!("{left} >> ({right} & {})", bits - 1),
        Operator::Rotate => format!("rotated((uint{bits}_t){left}, (uint8_t){right}, {bits})"),
        Operator::Min => format!("least({left}, {right})"),
        Operator::Max => format!("most({left}, {right})"),
        Operator::SaturatingAdd => {
            let (low, high) = match ty.is_signed {
                true => (format!("INT{bits}_MIN"), format!("INT{bits}_MAX")),
                false => ("0".to_owned(), format!("UINT{bits}_MAX")),
            };
            format!("most({low}, least({high}, (__int128){left} + {right}))")
        }
        Operator::Divide => plain("/"),
        Operator::Remainder => plain("%"),
        Operator::PlainAdd => plain("+"),
        Operator::PlainMultiply => plain("*"),
    }
}

fn in_rust(operator: Operator, ty: Int, left: &str, right: &str) -> String {
    let method = |name| format!("{left}.{name}({right})");
    let by_count = |name| format!("{left}.{name}({right} as u32)");
    // C's unsigned arithmetic wraps, and it computes with narrower types as `int`.
    let plain = |sign, wrapping| match ty {
        Int { bits: ..32, .. } => format!(
            "(({left} as i32 {sign} {right} as i32) as {})",
            Language::Rust.ty(ty)
        ),
        Int {
            is_signed: true, ..
        } => format!("{left} {sign} {right}"),
        Int { .. } => method(wrapping),
    };
    match operator {
        Operator::Add => method("wrapping_add"),
        Operator::Subtract => method("wrapping_sub"),
        Operator::Multiply => method("wrapping_mul"),
        Operator::And => format!("{left} & {right}"),
        Operator::Or => format!("{left} | {right}"),
        Operator::Xor => format!("{left} ^ {right}"),
        Operator::ShiftLeft => by_count("wrapping_shl"),
        Operator::ShiftRight => by_count("wrapping_shr"),
        Operator::Rotate => by_count("rotate_left"),
        Operator::Min => method("min"),
        Operator::Max => method("max"),
        Operator::SaturatingAdd => method("saturating_add"),
        Operator::Divide => plain("/", "wrapping_div"),
        Operator::Remainder => plain("%", "wrapping_rem"),
        Operator::PlainAdd => plain("+", "wrapping_add"),
        Operator::PlainMultiply => plain("*", "wrapping_mul"),
    }
}
