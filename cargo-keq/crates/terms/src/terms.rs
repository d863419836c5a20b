//! The public face of the store.

mod text;

use std::cell::RefCell;

use keq_ir::Op;

use crate::bits::mask;

use crate::store::{FunctionSymbol, Reading, Store, Table, Term};
use crate::{display, smt};

/// A store of terms. Building a term rewrites it, and equal normal forms are the same [`Term`].
///
/// Operands whose widths do not suit their operator are a bug in the caller, and panic.
pub struct Terms {
    #[doc(hidden)]
    pub store: RefCell<Store>,
}

impl Default for Terms {
    fn default() -> Self {
        Self::new()
    }
}

impl Terms {
    /// An empty store.
    pub fn new() -> Self {
        let terms = Self::without_rewriting();
        terms.store.borrow_mut().rewriter.enabled = true;
        terms
    }

    /// An empty store that evaluates operators on constants, and otherwise keeps terms as built.
    pub fn without_rewriting() -> Self {
        Self {
            store: RefCell::default(),
        }
    }

    /// The low `width` bits of `bits`.
    pub fn constant(&self, bits: u128, width: u32) -> Term {
        self.store.borrow_mut().constant(bits, width)
    }

    /// A constant of one bit.
    pub fn truth(&self, value: bool) -> Term {
        self.constant(value.into(), 1)
    }

    /// The variable of this name and width.
    pub fn variable(&self, name: &str, width: u32, reading: Reading) -> Term {
        let symbol = self.store.borrow_mut().declare(name, width, reading);
        self.call(symbol, &[])
    }

    /// The uninterpreted function of this name and result width.
    pub fn function(&self, name: &str, result_width: u32) -> FunctionSymbol {
        self.store
            .borrow_mut()
            .declare(name, result_width, Reading::Unsigned)
    }

    /// What `function` gives for the unsigned values of `arguments`.
    pub fn call(&self, function: FunctionSymbol, arguments: &[Term]) -> Term {
        self.store.borrow_mut().call(function, arguments)
    }

    /// The table of these `width`-bit values.
    pub fn table(&self, values: &[u128], width: u32) -> Table {
        self.store.borrow_mut().table(values, width)
    }

    /// The entry at an unsigned `index` of any width; 0 beyond the end.
    pub fn lookup(&self, table: Table, index: Term) -> Term {
        self.store.borrow_mut().lookup(table, index)
    }

    /// `op` of `operands`.
    pub fn apply(&self, op: Op, operands: &[Term]) -> Term {
        self.store.borrow_mut().apply(op, operands)
    }

    /// The wrapping sum.
    pub fn add(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Add, &[a, b])
    }

    /// The wrapping difference.
    pub fn sub(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Sub, &[a, b])
    }

    /// The wrapping product.
    pub fn mul(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Mul, &[a, b])
    }

    /// Bitwise and.
    pub fn and(&self, a: Term, b: Term) -> Term {
        self.apply(Op::And, &[a, b])
    }

    /// Bitwise or.
    pub fn or(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Or, &[a, b])
    }

    /// Bitwise exclusive or.
    pub fn xor(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Xor, &[a, b])
    }

    /// Bitwise complement.
    pub fn not(&self, a: Term) -> Term {
        self.apply(Op::Not, &[a])
    }

    /// `a == b`.
    pub fn equal(&self, a: Term, b: Term) -> Term {
        self.apply(Op::Equal, &[a, b])
    }

    /// Unsigned `a < b`.
    pub fn less(&self, a: Term, b: Term) -> Term {
        self.apply(Op::UnsignedLess, &[a, b])
    }

    /// Unsigned `a <= b`.
    pub fn less_or_equal(&self, a: Term, b: Term) -> Term {
        self.not(self.less(b, a))
    }

    /// `a` if `condition` holds, else `b`.
    pub fn select(&self, condition: Term, a: Term, b: Term) -> Term {
        self.apply(Op::Select, &[condition, a, b])
    }

    /// `width` bits of `a`, from bit `low` up.
    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        self.store.borrow_mut().extract(a, low, width)
    }

    /// The bits of `high` above those of `low`.
    pub fn concat(&self, high: Term, low: Term) -> Term {
        self.apply(Op::Concat, &[high, low])
    }

    /// `a` widened with zeros, or itself at its own width.
    pub fn zero_extend(&self, a: Term, to_width: u32) -> Term {
        self.store.borrow_mut().zero_extend(a, to_width)
    }

    /// `a` widened with its sign, or itself at its own width.
    pub fn sign_extend(&self, a: Term, to_width: u32) -> Term {
        self.store.borrow_mut().sign_extend(a, to_width)
    }

    /// Whether all of `conditions` hold.
    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .reduce(|a, b| self.and(a, b))
            .unwrap_or_else(|| self.truth(true))
    }

    /// Whether any of `conditions` holds.
    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions
            .into_iter()
            .reduce(|a, b| self.or(a, b))
            .unwrap_or_else(|| self.truth(false))
    }

    /// The number of bits in `term`.
    pub fn width(&self, term: Term) -> u32 {
        self.store.borrow().width(term)
    }

    /// The bits of `term`, if it is a constant.
    pub fn as_constant(&self, term: Term) -> Option<u128> {
        self.store.borrow().as_constant(term)
    }

    /// Inclusive unsigned bounds that hold on every input.
    pub fn range(&self, term: Term) -> (u128, u128) {
        let store = self.store.borrow();
        (store.facts(term).min, store.facts(term).max)
    }

    /// How many low bits are the same on every input, and their value.
    pub fn residue(&self, term: Term) -> (u32, u128) {
        let facts = *self.store.borrow().facts(term);
        let known = facts.known().trailing_ones();
        (known, facts.ones & mask(known))
    }

    /// A modulus, and what `term` evidently leaves of it as an unsigned number. It is 0 for a constant.
    pub fn congruence(&self, term: Term) -> (i128, i128) {
        let (known, residue) = self.residue(term);
        let by_bits = (1 << known.min(u64::BITS), (residue as u64).into());
        let sum = self.store.borrow_mut().exact_sum(term);
        let by_sum = sum.map(|(parts, constant)| {
            let weights = parts.iter().map(|it| it.1);
            (weights.fold(0, num_integer::gcd), constant)
        });
        by_sum.filter(|it| it.0 % by_bits.0 == 0).unwrap_or(by_bits)
    }

    /// The truth values whose conjunction is `condition`, oldest first; none for `true`.
    pub fn conjuncts(&self, condition: Term) -> Vec<Term> {
        self.store.borrow().conjuncts(&[condition])
    }

    /// Whether `roots` are made of at most `limit` distinct terms. Takes time in `limit`.
    pub fn size_at_most(&self, roots: &[Term], limit: usize) -> bool {
        self.store.borrow().size_at_most(roots, limit)
    }

    /// The variables and uninterpreted calls under `roots`, oldest first.
    pub fn leaves(&self, roots: &[Term]) -> Vec<Term> {
        self.store.borrow().leaves(roots)
    }

    /// `roots` with the first of each pair replaced by the second, all at once.
    ///
    /// Every occurrence of a leaf is replaced. Rewriting may have dissolved other terms.
    pub fn substitute(&self, roots: &[Term], replacements: &[(Term, Term)]) -> Vec<Term> {
        self.store
            .borrow_mut()
            .substitute(roots, replacements.iter().copied().collect())
    }

    /// An equal term, in which no arm of a select, and no conjunct, tests again what guards it.
    pub fn in_context(&self, term: Term) -> Term {
        self.store.borrow_mut().in_context(term)
    }

    /// A term that equals `term` wherever `known` holds, without the nearest choices that this decides.
    pub fn decided(&self, term: Term, known: Term) -> Term {
        self.store.borrow_mut().decided(term, known)
    }

    /// The operator of `term`, if it is one of the IR's, and its operands.
    pub fn structure(&self, term: Term) -> (Option<Op>, Vec<Term>) {
        let store = self.store.borrow();
        (store.op(term), store.operands(term).to_vec())
    }

    /// The function that `term` calls, if it is a leaf.
    pub fn callee(&self, term: Term) -> Option<FunctionSymbol> {
        match self.store.borrow().node(term).kind {
            crate::store::Kind::Call(function) => Some(function),
            _ => None,
        }
    }

    /// `term` with these operands in place of those of its [`Self::structure`].
    pub fn with_operands(&self, term: Term, operands: &[Term]) -> Term {
        self.store.borrow_mut().rebuild(term, operands)
    }

    /// The number of terms built so far.
    pub fn len(&self) -> usize {
        self.store.borrow().len()
    }

    /// Whether no term has been built.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `term` in source-like notation, cut to `max_chars` characters.
    pub fn display(&self, term: Term, max_chars: usize) -> String {
        display::render(&self.store.borrow(), term, None, max_chars)
    }

    /// Like [`Self::display`], for a term whose bits are to be read in this way.
    pub fn display_as(&self, term: Term, reading: Reading, max_chars: usize) -> String {
        display::render(&self.store.borrow(), term, Some(reading), max_chars)
    }

    /// An SMT-LIB script that is satisfiable exactly if all of `assertions` can hold.
    pub fn to_smt2(&self, assertions: &[Term]) -> String {
        smt::script(&self.store.borrow(), assertions)
    }
}
