//! A case in the explorer.

use std::collections::BTreeSet;

use keq_budget::{Budget, Work};
use keq_explore::{
    Contents, End, Limits, Memory, Object, ObjectId, Path, ProgramId, State, Tenant, Value, World,
    explore,
};
use keq_ir::{Bytes, GlobalId, Mutability, Program, Symbol};
use keq_solver::Session;
use keq_terms::{Reading, Term};

use super::{Answer, Input, WORD_BYTES};

const PROGRAM: ProgramId = ProgramId(0);
const WORD_BITS: u32 = 128;
const ITERATIONS: u32 = 1 << 20;
const SYMBOLIC_ITERATIONS: u32 = 40;
const CONCRETE_WORK: Work = Work::seconds(120);
const SYMBOLIC_WORK: Work = Work::seconds(3);

/// Explores one entry, any number of times.
pub(super) struct Explorations<'a> {
    world: &'a World<'a>,
    entry: &'a str,
    /// The globals, as they are when the program starts.
    memory: Memory,
    result: ObjectId,
}

/// Calls `work` with the explorations of `entry`, in which `globals` have their first contents.
pub(super) fn with(
    program: &dyn Program,
    entry: &str,
    globals: &BTreeSet<GlobalId>,
    work: impl FnOnce(&Explorations),
) {
    let (terms, realm) = (Session::default(), "campaign");
    let world = &World::new(
        &terms,
        vec![Tenant { program, realm }],
        Budget::new(Work::ZERO),
    );
    let mut memory = Memory::default();
    for &id in globals {
        if let Ok(global) = program.global(id)
            && global.mutability != Mutability::Constant
        {
            let object = world.symbol(PROGRAM, Symbol::Global(id));
            memory.insert(world, object, holding(world, &global.contents));
        }
    }
    let result = world.given("result", WORD_BYTES, false);
    let blank = Object::new(world, world.word(WORD_BYTES), Contents::uninitialised());
    memory.insert(world, result, blank);
    work(&Explorations {
        world,
        entry,
        memory,
        result,
    });
}

fn holding(world: &World, bytes: &Bytes<Symbol>) -> Object {
    let mut contents = Contents::uninitialised();
    for (at, (&value, &gaps)) in (0..).zip(bytes.values.iter().zip(&bytes.uninitialised)) {
        let [value, gaps] = [value, gaps].map(|bits| world.terms.constant(bits.into(), 8));
        contents.write_at(world, at, world.partly_initialised(value, gaps));
    }
    for pointer in &bytes.pointers {
        let target = world.symbol(PROGRAM, pointer.target);
        let value = Value::pointer(target, world.word(pointer.offset));
        contents.write_at(world, pointer.at, value);
    }
    Object::new(world, world.word(bytes.values.len() as u64), contents)
}

impl Explorations<'_> {
    /// Explores with constants for arguments.
    pub fn concrete(&self, input: Input) -> Answer {
        let constants = input.map(|word| self.world.terms.constant(word, WORD_BITS));
        self.answers(constants, &[input], CONCRETE_WORK).remove(0)
    }

    /// Explores once, with variables for arguments, and evaluates the paths at each of `points`.
    pub fn symbolic(&self, points: &[Input]) -> Vec<Answer> {
        let variable = |name| (self.world.terms).variable(name, WORD_BITS, Reading::Unsigned);
        self.answers(["x", "y", "z"].map(variable), points, SYMBOLIC_WORK)
    }

    fn answers(&self, arguments: [Term; 3], points: &[Input], work: Work) -> Vec<Answer> {
        let (world, terms) = (self.world, self.world.terms);
        let for_all = |answer| vec![answer; points.len()];
        let paths = match world.with_budget(Budget::new(work), || self.paths(arguments)) {
            Ok(paths) => paths,
            Err(answer) => return for_all(answer),
        };
        let described: Vec<[Term; 3]> = paths.iter().map(|path| self.describe(path)).collect();
        let roots = described.as_flattened();

        let address_facts = world.with_address_facts(roots).split_off(roots.len());
        let keq_solver::Answer::Satisfiable(placement) =
            world.with_budget(Budget::new(work), || world.decide(&address_facts))
        else {
            return for_all(Answer::Unfinished);
        };
        let answer = |point: &Input| {
            let constants = point.map(|word| terms.constant(word, WORD_BITS));
            let pins = Vec::from_iter(arguments.into_iter().zip(constants));
            let values = placement.values(terms, &terms.substitute(roots, &pins));
            let taken = paths.iter().zip(values.chunks(3));
            let taken: Vec<_> = taken.filter(|(_, values)| values[0] == 1).collect();
            let [(path, &[_, bits, is_initialised])] = taken[..] else {
                return Answer::Takes(taken.len());
            };
            match &path.end {
                End::Returned(_) => Answer::of_result(bits, is_initialised == 1),
                End::Stopped(stop) => Answer::of_stop(stop, path.span.as_ref()),
                End::Diverges => Answer::Diverges,
                End::CutOff(_) | End::AtCut(_) => Answer::Unfinished,
            }
        };
        points.iter().map(answer).collect()
    }

    /// The error is the answer for every input.
    fn paths(&self, arguments: [Term; 3]) -> Result<Vec<Path>, Answer> {
        let (world, mut memory) = (self.world, self.memory.clone());
        let objects = ["x", "y", "z"].map(|name| world.given(name, WORD_BYTES, false));
        for (id, bits) in objects.into_iter().zip(arguments) {
            let contents = Contents::holding(Value::number(bits));
            let object = Object::new(world, world.word(WORD_BYTES), contents);
            memory.insert(world, id, object);
        }
        let (entry, always) = (self.entry, world.terms.truth(true));
        let start = State::at_entry(world, PROGRAM, entry, &objects, self.result, memory, always)
            .map_err(|what| Answer::Refused(what.to_string()))?;
        let limits = Limits::unrolling(ITERATIONS, SYMBOLIC_ITERATIONS);
        explore(world, start, &limits).map_err(|_| Answer::Unfinished)
    }

    /// When the path is taken, what it returns, and whether that is initialised.
    fn describe(&self, path: &Path) -> [Term; 3] {
        let world = self.world;
        let result = match &path.end {
            End::Returned(memory) => memory.get(world, self.result).ok().flatten(),
            _ => None,
        };
        let value = result.map_or_else(
            || world.uninitialised(WORD_BITS),
            |object| object.read(world, world.word(0), WORD_BYTES),
        );
        [path.condition, value.bits, world.is_initialised(value)]
    }
}
