//! Decides a circuit with CaDiCaL.

use std::time::Instant;

use super::{Budget, Circuit, Gate, Outcome, Wire};

struct Deadline(Instant);

impl cadical::Callbacks for Deadline {
    fn terminate(&mut self) -> bool {
        Instant::now() >= self.0
    }
}

pub(super) fn solve(
    circuit: &Circuit,
    support: &[usize],
    roots: &[Wire],
    budget: Budget,
) -> Outcome {
    let mut variables = vec![0; circuit.gates.len()];
    for (variable, &gate) in (1..).zip(support) {
        variables[gate] = variable;
    }
    let literal = |wire: Wire| {
        if wire.is_inverted() {
            -variables[wire.gate()]
        } else {
            variables[wire.gate()]
        }
    };
    let mut solver = cadical::Solver::<Deadline>::new();
    solver.reserve(support.last().map_or(0, |&last| variables[last]));
    for &gate in support {
        let mut add = |clauses: &[&[i32]]| {
            clauses
                .iter()
                .for_each(|clause| solver.add_clause(clause.iter().copied()))
        };
        let out = variables[gate];
        match circuit.gates[gate] {
            Gate::False => add(&[&[-out]]),
            Gate::Input => {}
            Gate::And(wires) => {
                let [a, b] = wires.map(literal);
                add(&[&[-out, a], &[-out, b], &[out, -a, -b]]);
            }
            Gate::Xor(wires) => {
                let [a, b] = wires.map(literal);
                add(&[&[-out, a, b], &[-out, -a, -b], &[out, -a, b], &[out, a, -b]]);
            }
            Gate::Choose(wires) => {
                let [c, a, b] = wires.map(literal);
                add(&[&[-out, -c, a], &[-out, c, b], &[-out, a, b]]);
                add(&[&[out, -c, -a], &[out, c, -b], &[out, -a, -b]]);
            }
            Gate::Majority(wires) => {
                let [a, b, c] = wires.map(literal);
                add(&[&[-out, a, b], &[-out, a, c], &[-out, b, c]]);
                add(&[&[out, -a, -b], &[out, -a, -c], &[out, -b, -c]]);
            }
        }
    }
    for &root in roots {
        solver.add_clause([literal(root)]);
    }
    solver.set_callbacks(Some(Deadline(budget.deadline)));
    let conflicts = i32::try_from(budget.conflicts).unwrap_or(i32::MAX);
    solver
        .set_limit("conflicts", conflicts)
        .expect("CaDiCaL has a limit of this name");
    match solver.solve() {
        None => Outcome::Unknown,
        Some(false) => Outcome::Unsatisfiable,
        Some(true) => {
            let is_set = |&variable: &i32| variable != 0 && solver.value(variable) == Some(true);
            Outcome::Satisfiable(variables.iter().map(is_set).collect())
        }
    }
}
