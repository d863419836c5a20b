//! The hash-consed graph of terms.

use std::sync::Arc;

use keq_budget::{Cost, charge};
use keq_ir::{Integers, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bits::mask;
use crate::facts::Facts;
use crate::rules::{Rewriter, Rule};

/// A bit-vector of 1 to 128 bits. A truth value has one bit, a float is its bits, and a
/// mathematical integer is its handle.
///
/// A term is greater than all of its operands, so sorting terms puts operands first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An uninterpreted function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionSymbol(pub(crate) u32);

/// A table of constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table(pub(crate) u32);

/// What a variable's bits stand for. It guides display, sampling and shrinking, never meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// An unsigned integer.
    Unsigned,
    /// An integer in two's complement.
    Signed,
    /// False or true.
    Bool,
    /// An IEEE 754 float.
    Float,
    /// The handle of a mathematical integer.
    Integer,
}

pub type Operands = SmallVec<[Term; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u128),
    /// An uninterpreted function of the operands. A variable is one that has none.
    Call(FunctionSymbol),
    Lookup(Table),
    /// `Concat` (highest first) and `Mul` may have more than two operands.
    Op(Op),
    /// A coefficient for each operand, then a constant.
    Sum(Arc<[u128]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub operands: Operands,
    pub width: u32,
}

pub struct Symbol {
    pub name: String,
    pub width: u32,
    pub reading: Reading,
}

pub struct TableData {
    pub values: Arc<[u128]>,
    pub width: u32,
}

impl TableData {
    pub fn get(&self, index: u128) -> u128 {
        let value = usize::try_from(index)
            .ok()
            .and_then(|index| self.values.get(index));
        value.copied().unwrap_or(0)
    }
}

struct Entry {
    node: Node,
    facts: Facts,
    shape: Shape,
}

/// What rules ask about everything under a term, so that they need not walk it.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The number of leaves, if the term is a tree of selects between constants; else `u8::MAX`.
    pub choices: u8,
    /// Whether the term is computed from constants and extended narrower terms alone.
    pub promoted: bool,
    /// Whether the term is a constant, a concatenation, or a tree of selects between those.
    pub pieced: bool,
}

#[derive(Default)]
pub struct Store {
    entries: Vec<Entry>,
    constants: FxHashMap<(u128, u32), Term>,
    nodes: FxHashMap<Node, Term>,
    symbols: Vec<Symbol>,
    symbols_by_name: FxHashMap<(String, u32), FunctionSymbol>,
    tables: Vec<TableData>,
    tables_by_content: FxHashMap<(Arc<[u128]>, u32), Table>,
    pub rewriter: Rewriter,
    pub integers: Integers,

    /// Until a term takes or gives a mathematical integer, nothing needs to look for one.
    pub has_integers: bool,
}

fn next_index(len: usize) -> u32 {
    u32::try_from(len).expect("memory runs out before the indices do")
}

impl Store {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term.index()].node
    }

    pub fn facts(&self, term: Term) -> &Facts {
        &self.entries[term.index()].facts
    }

    pub fn shape(&self, term: Term) -> Shape {
        self.entries[term.index()].shape
    }

    pub fn width(&self, term: Term) -> u32 {
        self.node(term).width
    }

    pub fn operands(&self, term: Term) -> &[Term] {
        &self.node(term).operands
    }

    pub fn as_constant(&self, term: Term) -> Option<u128> {
        match self.node(term).kind {
            Kind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn op(&self, term: Term) -> Option<Op> {
        match self.node(term).kind {
            Kind::Op(op) => Some(op),
            _ => None,
        }
    }

    /// The operands of `term`, if it applies `op` to `N` of them.
    pub fn as_op<const N: usize>(&self, term: Term, op: Op) -> Option<[Term; N]> {
        (self.op(term)? == op).then(|| self.operands(term).try_into().ok())?
    }

    /// The term under a complement, and whether there was one.
    pub fn strip_not(&self, term: Term) -> (Term, bool) {
        self.as_op(term, Op::Not)
            .map_or((term, false), |[inner]| (inner, true))
    }

    pub fn constant(&mut self, bits: u128, width: u32) -> Term {
        assert!((1..=128).contains(&width), "a term of {width} bits");
        let bits = bits & mask(width);
        charge(Cost::CONSTANT, 1);
        *self.constants.entry((bits, width)).or_insert_with(|| {
            charge(Cost::TERM, 1);
            let term = Term(next_index(self.entries.len()));
            self.entries.push(Entry {
                node: Node {
                    kind: Kind::Constant(bits),
                    operands: Operands::new(),
                    width,
                },
                facts: Facts::exactly(bits, width),
                shape: Shape {
                    choices: 1,
                    promoted: true,
                    pieced: true,
                },
            });
            term
        })
    }

    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(value.into(), 1)
    }

    pub fn declare(&mut self, name: &str, width: u32, reading: Reading) -> FunctionSymbol {
        assert!((1..=128).contains(&width), "`{name}` has {width} bits");
        *self
            .symbols_by_name
            .entry((name.to_owned(), width))
            .or_insert_with(|| {
                self.symbols.push(Symbol {
                    name: name.to_owned(),
                    width,
                    reading,
                });
                FunctionSymbol(next_index(self.symbols.len() - 1))
            })
    }

    pub fn symbol(&self, function: FunctionSymbol) -> &Symbol {
        &self.symbols[function.0 as usize]
    }

    pub fn call(&mut self, function: FunctionSymbol, arguments: &[Term]) -> Term {
        self.intern(Kind::Call(function), arguments, self.symbol(function).width)
    }

    pub fn table(&mut self, values: &[u128], width: u32) -> Table {
        charge(Cost::CONSTANT, values.len());
        let values: Arc<[u128]> = values.iter().map(|value| value & mask(width)).collect();
        *self
            .tables_by_content
            .entry((values.clone(), width))
            .or_insert_with(|| {
                self.tables.push(TableData { values, width });
                Table(next_index(self.tables.len() - 1))
            })
    }

    pub fn table_data(&self, table: Table) -> &TableData {
        &self.tables[table.0 as usize]
    }

    /// The term for exactly this node, or its value if its facts leave it only one.
    pub fn intern(&mut self, kind: Kind, operands: &[Term], width: u32) -> Term {
        let node = Node {
            kind,
            operands: operands.into(),
            width,
        };
        charge(Cost::APPLICATION, 1);
        if let Some(&term) = self.nodes.get(&node) {
            return term;
        }
        charge(Cost::TERM, 1);
        let facts = Facts::of(self, &node);
        if self.rewriter.enabled && facts.min == facts.max {
            self.fired(Rule::KnownValue);
            return self.constant(facts.min, width);
        }
        let term = Term(next_index(self.entries.len()));
        let shape = self.shape_of(&node);
        self.entries.push(Entry {
            node: node.clone(),
            facts,
            shape,
        });
        self.nodes.insert(node, term);
        term
    }

    fn shape_of(&self, node: &Node) -> Shape {
        let all_promoted = |terms: &[Term]| terms.iter().all(|&term| self.shape(term).promoted);
        let choices = match (&node.kind, &node.operands[..]) {
            (Kind::Op(Op::Select), &[_, a, b]) => {
                self.shape(a).choices.saturating_add(self.shape(b).choices)
            }
            _ => u8::MAX,
        };
        let promoted = match node.kind {
            Kind::Sum(_) | Kind::Op(Op::And | Op::Or | Op::Xor | Op::Not | Op::Mul) => {
                all_promoted(&node.operands)
            }
            Kind::Op(Op::Select) => all_promoted(&node.operands[1..]),
            Kind::Op(Op::Concat) => {
                self.shape(node.operands[0]).choices == 1
                    || self.as_fill(node.operands[0]).is_some()
            }
            Kind::Op(Op::SignExtend(_)) => true,
            _ => false,
        };
        let pieced = match node.kind {
            Kind::Op(Op::Select) => node.operands[1..].iter().all(|&arm| self.shape(arm).pieced),
            _ => node.kind == Kind::Op(Op::Concat),
        };
        Shape {
            choices,
            promoted,
            pieced,
        }
    }
}
