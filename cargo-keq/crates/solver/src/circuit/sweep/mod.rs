//! Merges gates that are equal, from the inputs up.
//!
//! This finds what sweeping whole terms cannot: the same bits in other words, as when one side is
//! bit-sliced, interleaved or works in halves. Random inputs only suggest which gates are equal.
//! Each merge is proved for all inputs, so the swept circuit computes the same function.

mod linear;
mod window;

use std::hash::BuildHasher;

use fastrand::Rng;
use keq_budget::{Cost, charge};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::window::Window;
use super::{Circuit, Gate, Limits, Outcome, Sweeping, Wire};

/// A gate's values on the random inputs.
type Signature = [u64; 8];

/// The most gates in a window with few inputs, which is decided by trying them all.
const TINY_WINDOW: usize = 24;
const QUICK_WINDOW: usize = 300;
const THOROUGH_WINDOW: usize = 6000;
/// The gates in the windows with any number of inputs. A diagram grows fast with needless ones.
const WIDE_WINDOWS: [usize; 9] = [60, 100, 150, 200, 270, 360, 480, 640, 900];
/// A gate in one of those takes about as long as this many visits.
const WIDE_COST: usize = 8;
/// Proofs that fail may visit this many gates in all, for each conflict that SAT is allowed.
const QUICK_WASTE: usize = 10;
const THOROUGH_WASTE: usize = 100;
/// And this many times that for each gate that is merged.
const WASTE_PER_MERGE: usize = 4;
/// A gate that takes its rarer value less often than this resembles too many others by chance.
const RARE: u32 = 8;

struct Sweeper {
    circuit: Circuit,
    signatures: Vec<Signature>,
    /// For each gate, the older wire that it was merged into, or itself.
    settled: Vec<Wire>,
    /// The first and the last wire with each signature, by its hash. They are inverted so that the
    /// first value is clear.
    classes: FxHashMap<u64, [Wire; 2]>,
    /// Gates that were proved to be the exclusive or of these older wires.
    sums: FxHashMap<usize, Vec<Wire>>,
    limits: Limits,
    narrow_window: usize,
    waste: usize,
    /// How many gates proofs have visited, and how many more those that fail may visit.
    visits: usize,
    allowance: usize,
}

/// A circuit that computes the same, and its wire for each gate in `support`.
pub(super) fn sweep(circuit: &Circuit, support: &[usize], limits: Limits) -> (Circuit, Vec<Wire>) {
    let (narrow_window, waste) = match limits.sweeping {
        Sweeping::Thorough => (THOROUGH_WINDOW, THOROUGH_WASTE),
        Sweeping::Quick | Sweeping::Off => (QUICK_WINDOW, QUICK_WASTE),
    };
    let mut sweeper = Sweeper {
        circuit: Circuit::new(),
        signatures: vec![Signature::default()],
        settled: vec![Wire::FALSE],
        classes: FxHashMap::from_iter([(hash(&Signature::default()), [Wire::FALSE; 2])]),
        sums: FxHashMap::default(),
        limits,
        narrow_window,
        waste,
        visits: 0,
        allowance: waste * limits.conflicts as usize,
    };
    let mut rng = Rng::with_seed(limits.conflicts.into());
    let mut images = vec![Wire::FALSE; circuit.gates.len()];
    for &gate in support {
        let rebuilt = sweeper.circuit.build(circuit.gates[gate].mapped(&images));
        while sweeper.settled.len() < sweeper.circuit.gates.len() {
            sweeper.settle_next(&mut rng);
        }
        images[gate] = rebuilt.mapped(&sweeper.settled);
    }
    (sweeper.circuit, images)
}

fn hash(signature: &Signature) -> u64 {
    FxBuildHasher.hash_one(signature)
}

impl Sweeper {
    fn settle_next(&mut self, rng: &mut Rng) {
        let own = Wire::of(self.settled.len());
        let gate = self.circuit.gates[own.gate()];
        let signature = match gate {
            Gate::Input => std::array::from_fn(|_| rng.u64(..)),
            _ => gate.evaluate(|operand| &self.signatures[operand]),
        };
        charge(Cost::SIGNATURE, 1);
        self.signatures.push(signature);
        let flipped = signature[0] & 1 == 1;
        let signature = signature.map(|lanes| if flipped { !lanes } else { lanes });
        let set: u32 = signature.iter().map(|lanes| lanes.count_ones()).sum();
        let is_rare = set.min(64 * signature.len() as u32 - set) < RARE;
        let normal = own.inverted_if(flipped);
        let [first, last] = *self.classes.entry(hash(&signature)).or_insert([normal; 2]);
        let twins = [
            (last != normal).then_some(last),
            (first != last).then_some(first),
        ];
        let mut twins = twins
            .into_iter()
            .flatten()
            .map(|it| it.inverted_if(flipped));
        let merged = twins.find(|&twin| {
            // If it looks like its own operand, the other one is rare, such as a long carry.
            let is_operand = gate.operands().iter().any(|it| it.gate() == twin.gate());
            self.prove(own, twin, is_rare || is_operand)
        });
        if merged.is_none() && last != normal {
            self.classes.insert(hash(&signature), [first, normal]);
        }
        self.settled.push(merged.unwrap_or(own));
    }

    fn prove(&mut self, a: Wire, b: Wire, is_rare: bool) -> bool {
        if self.allowance == 0 {
            return false;
        }
        let (before, pair) = (self.visits, [a, b]);
        let is_proved = self.cancels(&pair)
            || match is_rare {
                true => self.vanishes_in_narrow_window(&pair, TINY_WINDOW),
                false => {
                    self.vanishes_in_narrow_window(&pair, self.narrow_window)
                        || self.cancels_in_parts(&pair)
                        || self.vanishes_in_wide_window(&pair)
                }
            };
        self.allowance = match is_proved {
            _ if self.visits - before > TINY_WINDOW && self.limits.budget.is_spent() => 0,
            true => self.allowance + WASTE_PER_MERGE * self.waste,
            false if is_rare => self.allowance,
            false => self.allowance.saturating_sub(self.visits - before),
        };
        is_proved
    }

    /// Whether the exclusive or of `wires` is zero as a function of a few gates not far below.
    fn vanishes_in_narrow_window(&mut self, wires: &[Wire], limit: usize) -> bool {
        let mut window = Window::at(&self.circuit, wires);
        let mut tried = 0;
        let mut vanishes = false;
        while !vanishes && tried < limit && window.grow_until_narrow(limit) {
            tried += window.len();
            vanishes = matches!(window.decide(self.limits), Outcome::Unsatisfiable);
        }
        self.visits += window.len() + tried;
        vanishes
    }

    fn vanishes_in_wide_window(&mut self, wires: &[Wire]) -> bool {
        let mut window = Window::at(&self.circuit, wires);
        self.limits.sweeping == Sweeping::Thorough
            && WIDE_WINDOWS.into_iter().any(|size| {
                window.grow_to(size);
                self.visits += WIDE_COST * window.len();
                matches!(window.decide(self.limits), Outcome::Unsatisfiable)
            })
    }
}
