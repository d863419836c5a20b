//! Each way to decide a circuit, held against plain evaluation.

use fastrand::Rng;
use keq_budget::{Budget, Work};

use super::{Circuit, Gate, Limits, Outcome, Sweeping, Wire, diagram, exhaust, sat, sweep};
use crate::tests::programs::seeds;

/// More than a narrow window has, and so many that random inputs miss rare differences.
const INPUTS: usize = 12;

fn limits() -> Limits {
    Limits {
        gates: usize::MAX,
        sweeping: Sweeping::Thorough,
        conflicts: 100_000,
        budget: Budget::new(Work::seconds(60)),
    }
}

/// Many of its gates are other spellings of older ones, or differ from those on few inputs.
fn random_circuit(rng: &mut Rng) -> (Circuit, Vec<Wire>) {
    let mut circuit = Circuit::new();
    let mut wires: Vec<_> = (0..INPUTS).map(|_| circuit.input()).collect();
    for _ in 0..40 {
        let mut pick = || wires[rng.usize(..wires.len())].inverted_if(rng.bool());
        let [a, b, c] = [pick(), pick(), pick()];
        let (both, either, differ) = (circuit.and(a, b), circuit.or(a, b), circuit.xor(a, b));
        let (last_two, outer) = (circuit.xor(b, c), circuit.and(differ, c));
        let literals = wires[..INPUTS]
            .iter()
            .map(|wire| wire.inverted_if(rng.bool()));
        let usually = circuit.any(&Vec::from_iter(literals));
        let twins = match rng.u8(..5) {
            0 => [differ, circuit.xor(both, either)],
            1 => [circuit.xor(differ, c), circuit.xor(a, last_two)],
            2 => [circuit.majority([a, b, c]), circuit.xor(both, outer)],
            3 => [circuit.majority([a, b, c]), circuit.choose(differ, c, a)],
            _ => [differ, circuit.xor(differ, !usually)],
        };
        wires.extend(twins);
    }
    (circuit, wires)
}

/// For each gate, its value on every input.
fn truth_tables(circuit: &Circuit) -> Vec<Vec<bool>> {
    let (mut tables, mut inputs) = (Vec::<Vec<bool>>::new(), 0);
    for gate in &circuit.gates {
        let value = |row: usize| {
            let of = |wire: Wire| tables[wire.gate()][row] != wire.is_inverted();
            match *gate {
                Gate::False => false,
                Gate::Input => row >> inputs & 1 == 1,
                Gate::And([a, b]) => of(a) && of(b),
                Gate::Xor([a, b]) => of(a) != of(b),
                Gate::Choose([c, a, b]) => of(if of(c) { a } else { b }),
                Gate::Majority(wires) => wires.into_iter().filter(|&it| of(it)).count() > 1,
            }
        };
        let table = (0..1 << INPUTS).map(value).collect();
        tables.push(table);
        inputs += usize::from(*gate == Gate::Input);
    }
    tables
}

#[test]
fn sweeping_keeps_the_function_of_every_gate() {
    let mut merged = 0;
    for seed in seeds(20) {
        let (circuit, _) = random_circuit(&mut Rng::with_seed(seed));
        let gates = Vec::from_iter(0..circuit.gates.len());
        let (swept, images) = sweep::sweep(&circuit, &gates, limits());
        let (before, after) = (truth_tables(&circuit), truth_tables(&swept));
        for (table, image) in before.iter().zip(&images) {
            let values = after[image.gate()].iter();
            let values = values.map(|&value| value != image.is_inverted());
            assert!(values.eq(table.iter().copied()), "seed {seed}");
        }
        merged += gates.len() - swept.support(&images).len();
    }
    assert!(merged > 200, "only {merged} merges were checked");
}

#[test]
fn each_method_finds_an_input_exactly_if_there_is_one() {
    let mut satisfiable = [0, 0];
    for seed in seeds(10) {
        let mut rng = Rng::with_seed(seed);
        let (circuit, wires) = random_circuit(&mut rng);
        let tables = truth_tables(&circuit);
        for twins in wires[INPUTS..].chunks(2) {
            let roots = [twins[0], !twins[1], wires[rng.usize(..wires.len())]];
            let holds =
                |row: usize| (roots.iter()).all(|it| tables[it.gate()][row] != it.is_inverted());
            let has_input = (0..1 << INPUTS).any(holds);
            satisfiable[usize::from(has_input)] += 1;
            let support = circuit.support(&roots);
            for outcome in [
                diagram::solve(&circuit, &support, &roots, 1 << 18),
                exhaust::try_all(&circuit, &support, &roots, limits().budget),
                sat::solve(&circuit, &support, &roots, limits()),
            ] {
                let is_right = match outcome {
                    Outcome::Satisfiable(values) => holds(
                        (0..INPUTS)
                            .map(|at| usize::from(values[at + 1]) << at)
                            .sum(),
                    ),
                    Outcome::Unsatisfiable => !has_input,
                    Outcome::TooLarge | Outcome::Unknown => false,
                };
                assert!(is_right, "seed {seed}");
            }
        }
    }
    assert!(
        satisfiable[0] > 20 && satisfiable[1] > 20,
        "{satisfiable:?}"
    );
}
