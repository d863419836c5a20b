//! Table look-ups as circuits.
//!
//! Each bit of an entry is a function of the index: a column of the table. A column that is the
//! exclusive or of columns already built for the same index wires, or of index bits, is built as
//! that exclusive or. So a linear table, such as a CRC's, has no other gates, and a table that
//! folds a linear map into an S-box shares its gates with the plain S-box.

use keq_terms::bits::length;
use keq_terms::store::TableData;
use rustc_hash::FxHashMap;

use super::words::{Word, significant};
use super::{Circuit, Wire};

/// A function of the index wires: its value at each of their values, and its wire.
struct Column {
    values: Vec<bool>,
    /// A position at which it is set and no later column of its basis is.
    pivot: usize,
    wire: Wire,
}

/// For each list of index wires, a basis of the columns built on them.
#[derive(Default)]
pub(super) struct Bases(FxHashMap<Word, Vec<Column>>);

impl Bases {
    pub fn lookup(&mut self, circuit: &mut Circuit, table: &TableData, index: &[Wire]) -> Word {
        let needed = length(table.values.len().saturating_sub(1) as u128) as usize;
        let (index, above) = index.split_at(needed.min(significant(index)));
        let beyond = circuit.any(above);
        let rows = 0..1usize << index.len();
        let basis = self.0.entry(index.to_vec()).or_insert_with(|| {
            let bit = |(position, &wire): (usize, &Wire)| Column {
                values: rows.clone().map(|row| row >> position & 1 == 1).collect(),
                pivot: 1 << position,
                wire,
            };
            let one = Column {
                values: vec![true; rows.len()],
                pivot: 0,
                wire: Wire::TRUE,
            };
            std::iter::once(one)
                .chain(index.iter().enumerate().map(bit))
                .collect()
        });
        let column = |bit: u32| {
            let values = rows
                .clone()
                .map(|row| table.get(row as u128) >> bit & 1 == 1)
                .collect();
            let wire = express(circuit, basis, values, index);
            circuit.and(wire, !beyond)
        };
        (0..table.width).map(column).collect()
    }
}

/// The wire for the column with these values, which joins `basis` if it is independent.
fn express(
    circuit: &mut Circuit,
    basis: &mut Vec<Column>,
    values: Vec<bool>,
    index: &[Wire],
) -> Wire {
    let (mut residue, mut spanned) = (values.clone(), Wire::FALSE);
    for column in basis.iter() {
        if residue[column.pivot] {
            residue
                .iter_mut()
                .zip(&column.values)
                .for_each(|(value, other)| *value ^= other);
            spanned = circuit.xor(spanned, column.wire);
        }
    }
    let Some(pivot) = residue.iter().position(|&value| value) else {
        return spanned;
    };
    let wire = decision_tree(circuit, &values, index);
    basis.push(Column {
        values: residue,
        pivot,
        wire: circuit.xor(wire, spanned),
    });
    wire
}

fn decision_tree(circuit: &mut Circuit, values: &[bool], index: &[Wire]) -> Wire {
    let Some((&top, rest)) = index.split_last().filter(|_| values.contains(&!values[0])) else {
        return Wire::constant(values[0]);
    };
    let (clear, set) = values.split_at(values.len() / 2);
    let (clear, set) = (
        decision_tree(circuit, clear, rest),
        decision_tree(circuit, set, rest),
    );
    circuit.choose(top, set, clear)
}
