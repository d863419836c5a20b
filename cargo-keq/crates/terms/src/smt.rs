//! Terms as SMT-LIB text. Truth values are bit-vectors there too.

use std::collections::BTreeMap;

use keq_ir::{IntegerOp, Op, Rounding};
use num_bigint::{BigInt, Sign};

use crate::bits::{mask, sign_bit};
use crate::store::{Kind, Node, Store, Term};

/// The name that a script gives to a term.
pub fn name(term: Term) -> String {
    format!("t{}", term.0)
}

/// The pairs of `leaves` that call one function and may have equal arguments.
pub fn overlapping_calls(store: &Store, leaves: &[Term]) -> Vec<(Term, Term)> {
    let mut by_function = BTreeMap::<_, Vec<Term>>::new();
    for &leaf in leaves {
        if let Kind::Call(function) = store.node(leaf).kind {
            by_function
                .entry((function, store.operands(leaf).len()))
                .or_default()
                .push(leaf);
        }
    }
    let may_be_equal = |(&x, &y): (&Term, &Term)| {
        let (x, y) = (store.facts(x), store.facts(y));
        x.min <= y.max && y.min <= x.max && x.ones & y.zeros == 0 && x.zeros & y.ones == 0
    };
    let mut pairs = Vec::new();
    for calls in by_function.values_mut() {
        // In this order, the calls that may overlap one come straight after it.
        let first_range = |call: Term| {
            store.operands(call).first().map_or((0, 0), |&first| {
                (store.facts(first).min, store.facts(first).max)
            })
        };
        calls.sort_by_key(|&call| first_range(call));
        for (index, &a) in calls.iter().enumerate() {
            let near = calls[index + 1..]
                .iter()
                .take_while(|&&b| first_range(b).0 <= first_range(a).1);
            let overlapping = near.filter(|&&b| {
                store
                    .operands(a)
                    .iter()
                    .zip(store.operands(b))
                    .all(may_be_equal)
            });
            pairs.extend(overlapping.map(|&b| (a, b)));
        }
    }
    pairs
}

pub fn script(store: &Store, assertions: &[Term]) -> String {
    let cone = store.cone(assertions);
    let logic = if store.involves_integers(assertions) {
        "ALL"
    } else if cone.iter().any(|&term| is_float(store, term)) {
        "QF_BVFP"
    } else {
        "QF_BV"
    };
    format!(
        "(set-logic {logic})\n{}(check-sat)\n",
        declarations_and_assertion(store, assertions)
    )
}

/// Each call is a constant, and calls with equal arguments are asserted to be equal.
pub fn declarations_and_assertion(store: &Store, assertions: &[Term]) -> String {
    let (mut declarations, mut bindings, mut conditions) =
        (String::new(), String::new(), String::new());
    let (mut leaves, mut depth) = (Vec::new(), 0);
    let cone = store.cone(assertions);
    let integers = store.integer_variables(&cone);
    for term in cone {
        let node = store.node(term);
        let declaration = || match integers.contains(&term) {
            true => format!("(declare-const {} Int)", name(term)),
            false => format!("(declare-const {} (_ BitVec {}))", name(term), node.width),
        };
        match meaning(store, node) {
            Meaning::Input(source) => {
                declarations += &format!("{} ; {}\n", declaration(), source.escape_default());
                leaves.push(term);
            }
            Meaning::Bits(bits) => {
                bindings += &format!("(let (({} {bits}))\n", name(term));
                depth += 1;
            }
            // SMT-LIB has no function from a float to its bits, since NaN has many.
            Meaning::Float(float) => {
                declarations += &format!("{}\n", declaration());
                let quiet_nan = literal(
                    if node.width == 32 {
                        0x7fc << 20
                    } else {
                        0x7ff8 << 48
                    },
                    node.width,
                );
                conditions += &format!(
                    " (let ((f {float})) (ite (fp.isNaN f) (= {} {quiet_nan}) (= {} f)))\n",
                    name(term),
                    as_float(&name(term), node.width),
                );
            }
        }
    }
    for (a, b) in overlapping_calls(store, &leaves) {
        let equal_arguments = store
            .operands(a)
            .iter()
            .zip(store.operands(b))
            .map(|(&x, &y)| {
                let width = store.width(x).max(store.width(y));
                let widened = |term: Term| {
                    format!(
                        "((_ zero_extend {}) {})",
                        width - store.width(term),
                        name(term)
                    )
                };
                format!("(= {} {})", widened(x), widened(y))
            });
        let premise = equal_arguments.collect::<Vec<_>>().join(" ");
        conditions += &format!(" (=> (and true {premise}) (= {} {}))\n", name(a), name(b));
    }
    for &assertion in assertions {
        conditions += &format!(" (= {} #b1)\n", name(assertion));
    }
    format!(
        "{declarations}(assert\n{bindings}(and true true\n{conditions}){})\n",
        ")".repeat(depth)
    )
}

pub fn is_float(store: &Store, term: Term) -> bool {
    store.op(term).is_some_and(is_float_operator)
}

pub fn is_float_operator(op: Op) -> bool {
    matches!(
        op,
        Op::FloatAdd
            | Op::FloatSub
            | Op::FloatMul
            | Op::FloatDiv
            | Op::FloatMulAdd
            | Op::FloatSqrt
            | Op::FloatRound(_)
            | Op::FloatEqual
            | Op::FloatLess
            | Op::FloatToFloat(_)
            | Op::SignedToFloat(_)
            | Op::UnsignedToFloat(_)
            | Op::FloatToSigned(_)
            | Op::FloatToUnsigned(_)
    )
}

enum Meaning<'a> {
    Input(&'a str),
    Bits(String),
    Float(String),
}

fn literal(bits: u128, width: u32) -> String {
    format!("(_ bv{bits} {width})")
}

fn float_format(width: u32) -> &'static str {
    if width == 32 { "8 24" } else { "11 53" }
}

fn as_float(bits: &str, width: u32) -> String {
    format!("((_ to_fp {}) {bits})", float_format(width))
}

fn chain(function: &str, operands: impl Iterator<Item = String>) -> String {
    operands
        .reduce(|a, b| format!("({function} {a} {b})"))
        .expect("there is an operand")
}

fn meaning<'a>(store: &'a Store, node: &Node) -> Meaning<'a> {
    let width = node.width;
    let names: Vec<String> = node.operands.iter().map(|&operand| name(operand)).collect();
    Meaning::Bits(match &node.kind {
        Kind::Constant(bits) => literal(*bits, width),
        Kind::Call(function) => return Meaning::Input(&store.symbol(*function).name),
        Kind::Lookup(table) => {
            let index_width = store.width(node.operands[0]);
            decision_tree(
                &store.table_data(*table).values,
                &names[0],
                index_width,
                width,
            )
        }
        Kind::Sum(weights) => {
            let products = names
                .iter()
                .zip(weights.iter())
                .map(|(name, &weight)| match weight {
                    1 => name.clone(),
                    _ => format!("(bvmul {} {name})", literal(weight, width)),
                });
            chain(
                "bvadd",
                products.chain([literal(weights[names.len()], width)]),
            )
        }
        Kind::Op(Op::Integer(op)) => integer_operator(store, *op, &node.operands, &names),
        Kind::Op(op) => return operator(*op, &names, store.width(node.operands[0]), width),
    })
}

/// Chooses among `values` by the low `bits` bits of `index`.
fn decision_tree(values: &[u128], index: &str, bits: u32, width: u32) -> String {
    if values.is_empty() || bits == 0 {
        return literal(values.first().copied().unwrap_or(0), width);
    }
    let bit = bits - 1;
    let (low, high) = values.split_at(
        values
            .len()
            .min(1usize.checked_shl(bit).unwrap_or(usize::MAX)),
    );
    let [low, high] = [low, high].map(|half| decision_tree(half, index, bit, width));
    if low == high {
        low
    } else {
        format!("(ite (= ((_ extract {bit} {bit}) {index}) #b1) {high} {low})")
    }
}

/// `op` of operands of which the first has `from` bits.
fn operator(op: Op, operands: &[String], from: u32, width: u32) -> Meaning<'static> {
    let a = &operands[0];
    let b = operands.get(1).unwrap_or(a);
    let plain = |function: &str| chain(function, operands.iter().cloned());
    let bit = |condition: String| format!("(ite {condition} #b1 #b0)");
    let slice = |low: u32, width: u32| format!("((_ extract {} {low}) {a})", low + width - 1);
    let overflows = |function: &str, extension: &str, extra: u32| {
        let wide = |bits: &str| format!("((_ {extension}_extend {extra}) {bits})");
        bit(format!(
            "(distinct ({function} {} {}) {})",
            wide(a),
            wide(b),
            wide(&plain(function))
        ))
    };
    let zeros_before = |position: &dyn Fn(u32) -> u32| {
        (0..width)
            .rev()
            .fold(literal(width.into(), width), |rest, count| {
                format!(
                    "(ite (= {} #b1) {} {rest})",
                    slice(position(count), 1),
                    literal(count.into(), width)
                )
            })
    };
    let floats = || {
        operands
            .iter()
            .map(|bits| as_float(bits, from))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let rounded = |function: &str| Meaning::Float(format!("({function} RNE {})", floats()));
    let format = float_format(width);
    Meaning::Bits(match op {
        Op::Add => plain("bvadd"),
        Op::Sub => plain("bvsub"),
        Op::Mul => plain("bvmul"),
        Op::UnsignedDiv => plain("bvudiv"),
        Op::SignedDiv => plain("bvsdiv"),
        Op::UnsignedRem => plain("bvurem"),
        Op::SignedRem => plain("bvsrem"),
        Op::And => plain("bvand"),
        Op::Or => plain("bvor"),
        Op::Xor => plain("bvxor"),
        Op::Not => format!("(bvnot {a})"),
        Op::ShiftLeft => plain("bvshl"),
        Op::UnsignedShiftRight => plain("bvlshr"),
        Op::SignedShiftRight => plain("bvashr"),
        Op::RotateLeft => {
            let size = literal(width.into(), width);
            format!(
                "(let ((n (bvurem {b} {size}))) (bvor (bvshl {a} n) (bvlshr {a} (bvsub {size} n))))"
            )
        }
        Op::Equal => bit(plain("=")),
        Op::UnsignedLess => bit(plain("bvult")),
        Op::SignedLess => bit(plain("bvslt")),
        Op::UnsignedAddOverflows => overflows("bvadd", "zero", 1),
        Op::SignedAddOverflows => overflows("bvadd", "sign", 1),
        Op::SignedSubOverflows => overflows("bvsub", "sign", 1),
        Op::UnsignedMulOverflows => overflows("bvmul", "zero", from),
        Op::SignedMulOverflows => overflows("bvmul", "sign", from),
        Op::CountOnes => chain(
            "bvadd",
            (0..width).map(|low| format!("((_ zero_extend {}) {})", width - 1, slice(low, 1))),
        ),
        Op::LeadingZeros => zeros_before(&|count| width - 1 - count),
        Op::TrailingZeros => zeros_before(&|count| count),
        Op::SwapBytes => chain("concat", (0..width / 8).map(|byte| slice(8 * byte, 8))),
        Op::ReverseBits => chain("concat", (0..width).map(|low| slice(low, 1))),
        Op::ZeroExtend(_) => format!("((_ zero_extend {}) {a})", width - from),
        Op::SignExtend(_) => format!("((_ sign_extend {}) {a})", width - from),
        Op::Extract { low, width } => slice(low, width),
        Op::Concat => plain("concat"),
        Op::Select => format!("(ite (= {a} #b1) {b} {})", operands[2]),
        Op::FloatAdd => return rounded("fp.add"),
        Op::FloatSub => return rounded("fp.sub"),
        Op::FloatMul => return rounded("fp.mul"),
        Op::FloatDiv => return rounded("fp.div"),
        Op::FloatMulAdd => return Meaning::Float(multiply_add(operands, width)),
        Op::FloatSqrt => return rounded("fp.sqrt"),
        Op::FloatRound(rounding) => {
            let mode = match rounding {
                Rounding::Down => "RTN",
                Rounding::Up => "RTP",
                Rounding::TowardZero => "RTZ",
                Rounding::NearestAway => "RNA",
                Rounding::NearestEven => "RNE",
            };
            return Meaning::Float(format!("(fp.roundToIntegral {mode} {})", floats()));
        }
        Op::FloatEqual => bit(format!("(fp.eq {})", floats())),
        Op::FloatLess => bit(format!("(fp.lt {})", floats())),
        Op::FloatToFloat(_) => return rounded(&format!("(_ to_fp {format})")),
        Op::SignedToFloat(_) => return Meaning::Float(format!("((_ to_fp {format}) RNE {a})")),
        Op::UnsignedToFloat(_) => {
            return Meaning::Float(format!("((_ to_fp_unsigned {format}) RNE {a})"));
        }
        Op::FloatToSigned(_) => saturating_integer(a, from, width, true),
        Op::FloatToUnsigned(_) => saturating_integer(a, from, width, false),
        Op::Integer(_) => unreachable!("`integer_operator` writes these"),
    })
}

pub fn numeral(value: &BigInt) -> String {
    if value.sign() == Sign::Minus {
        format!("(- {})", value.magnitude())
    } else {
        value.to_string()
    }
}

fn integer_operator(store: &Store, op: IntegerOp, operands: &[Term], names: &[String]) -> String {
    let a = &names[0];
    let b = names.get(1).unwrap_or(a);
    let has_literal_divisor = || store.as_integer(operands[1]).is_some();
    match op {
        IntegerOp::Negate => format!("(- {a})"),
        IntegerOp::Add => format!("(+ {a} {b})"),
        IntegerOp::Sub => format!("(- {a} {b})"),
        IntegerOp::Mul => format!("(* {a} {b})"),
        IntegerOp::Div => format!("(ite (= {b} 0) 0 (div {a} {b}))"),
        IntegerOp::Mod if has_literal_divisor() => format!("(ite (= {b} 0) {a} (mod {a} {b}))"),
        // Z3 shows more of the product than of `mod`, such as that `x * y % y` is zero.
        IntegerOp::Mod => format!("(ite (= {b} 0) {a} (- {a} (* {b} (div {a} {b}))))"),
        IntegerOp::Equal => format!("(ite (= {a} {b}) #b1 #b0)"),
        IntegerOp::Less => format!("(ite (< {a} {b}) #b1 #b0)"),
        IntegerOp::Select => format!("(ite (= {a} #b1) {b} {})", names[2]),
        IntegerOp::Named => (store.as_constant(operands[0]))
            .and_then(|handle| store.integers.value(handle))
            .map_or_else(|| a.clone(), |value| numeral(&value)),
        IntegerOp::FromUnsigned => format!("(bv2nat {a})"),
        IntegerOp::FromSigned => {
            let zero = literal(0, store.width(operands[0]));
            format!("(ite (bvslt {a} {zero}) (- (bv2nat (bvneg {a}))) (bv2nat {a}))")
        }
        IntegerOp::ToBits(width) => format!("((_ int2bv {width}) {a})"),
    }
}

/// `a * b + c` with one rounding, without `fp.fma`, in which Z3 4.8.12 loses a sticky bit.
///
/// A format with twice the digits holds the product, and every tie of the narrow one. If the sum
/// must be cut short in it, it lies just beyond what is left, and so a tie goes away from zero.
fn multiply_add(operands: &[String], width: u32) -> String {
    let (wide, narrow) = (
        if width == 32 { "10 48" } else { "13 106" },
        float_format(width),
    );
    let widened = |bits: &String| format!("((_ to_fp {wide}) RNE {})", as_float(bits, width));
    let [a, b, c] = [0, 1, 2].map(|at| widened(&operands[at]));
    format!(
        "(let ((p (fp.mul RNE {a} {b})) (c {c})) \
         (let ((down (fp.add RTN p c)) (up (fp.add RTP p c))) \
         ((_ to_fp {narrow}) (ite (fp.eq down up) RNE RNA) (ite (fp.isNegative down) up down))))"
    )
}

/// SMT-LIB leaves the conversion of a float out of range open, so only floats in range reach it.
fn saturating_integer(bits: &str, from: u32, width: u32, is_signed: bool) -> String {
    let float = |value: f64| {
        as_float(
            &literal(crate::background::float_bits(value, from), from),
            from,
        )
    };
    let limit = 2f64.powi((width - u32::from(is_signed)).cast_signed());
    let (convert, floor, min, max) = match is_signed {
        true => ("fp.to_sbv", float(-limit), sign_bit(width), mask(width - 1)),
        false => ("fp.to_ubv", float(0.0), 0, mask(width)),
    };
    let [zero, min, max] = [0, min, max].map(|bits| literal(bits, width));
    format!(
        "(let ((f {})) (ite (fp.isNaN f) {zero} (ite (fp.leq f {floor}) {min} \
         (ite (fp.geq f {}) {max} ((_ {convert} {width}) RTZ f)))))",
        as_float(bits, from),
        float(limit),
    )
}
