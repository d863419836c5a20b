//! Decides a circuit with CaDiCaL.

use keq_budget::{Budget, Cost, charge};

use super::{Circuit, Gate, Limits, Outcome, Wire};

/// Charges for what CaDiCaL reports as it goes, and stops it once the budget is spent.
pub(crate) struct Meter {
    pub budget: Budget,
    /// Propagation takes longer in a larger circuit.
    pub reach: usize,
}

impl cadical::Callbacks for Meter {
    fn terminate(&mut self) -> bool {
        charge(Cost::POLL, 1);
        self.budget.is_spent()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, clause: &[i32]) {
        charge(Cost::CONFLICT, self.reach);
        charge(Cost::LITERAL, self.reach * clause.len());
    }
}

pub(super) fn solve(
    circuit: &Circuit,
    support: &[usize],
    roots: &[Wire],
    limits: Limits,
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
    charge(Cost::SAT, 1);
    charge(Cost::CLAUSES, support.len());
    let mut solver = cadical::Solver::<Meter>::new();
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
    solver.set_callbacks(Some(Meter {
        budget: limits.budget,
        reach: support.len().isqrt(),
    }));
    let conflicts = i32::try_from(limits.conflicts).unwrap_or(i32::MAX);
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
