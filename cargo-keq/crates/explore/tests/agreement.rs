//! Holds the explorer against the interpreter on generated programs: each input must take exactly
//! one path, and that path must end as the interpreter does, to the last bit of memory.

use keq_budget::{Budget, Work};
use keq_explore::{
    Contents, End, Limits, Memory, Object, ObjectId, Path, ProgramId, State, Summaries, Tenant,
    Value, World, explore,
};
use keq_ir::generate::{self, ENTRY, Features, INPUT_ADDRESS, INPUT_BYTES, RESULT_BYTES};
use keq_ir::{Bytes, Definition, Ending, ListedProgram, POINTER_BYTES, Stop, Target, interpret};
use keq_solver::{Answer, Effort, Session};
use keq_terms::{Model, Reading, Term};

const RANDOM_INPUTS: u64 = 6;
/// So many paths of each program are also tried on an input that the solver finds for them.
const STEERED_INPUTS: usize = 6;

/// The ways in which the checker describes an argument's memory.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Words,
    Bytes,
    /// Its size is a variable, of which only the starting condition tells.
    Slice,
}

enum Agreement {
    Returns,
    Stops,
    /// The explorer may give up, as it then proves nothing.
    Refused,
}

/// A program, explored on an arbitrary input.
struct Exploration<'a> {
    world: &'a World<'a>,
    program: &'a ListedProgram,
    /// The input and the result.
    objects: [ObjectId; 2],
    input_bytes: Vec<Term>,
    assumed: Term,
    paths: Vec<Path>,
}

impl<'a> Exploration<'a> {
    fn new(
        world: &'a World<'a>,
        program: &'a ListedProgram,
        shape: Shape,
        limits: &Limits,
    ) -> Self {
        let terms = world.terms;
        let variable = |name: &str| terms.variable(name, 64, Reading::Unsigned);
        let mut contents = world.arbitrary_contents("input", None);
        let mut size = world.word(INPUT_BYTES);
        match shape {
            Shape::Words => {
                contents = Contents::uninitialised();
                for at in (0..INPUT_BYTES).step_by(8) {
                    contents.write_at(world, at, Value::number(variable(&format!("word{at}"))));
                }
            }
            Shape::Bytes => {}
            Shape::Slice => size = variable("size"),
        }
        let input_bytes = (0..INPUT_BYTES)
            .map(|at| contents.read_at(world, at, 1).bits)
            .collect();
        let mut zeros = Contents::uninitialised();
        let zero = Value::number(terms.constant(0, 8));
        zeros.fill(world, world.word(0), zero, world.word(RESULT_BYTES));

        let [input, result] = ["input", "result"].map(|name| world.given(name, 8, false));
        let mut memory = Memory::default();
        memory.insert(world, input, Object::new(world, size, contents));
        memory.insert(
            world,
            result,
            Object::new(world, world.word(RESULT_BYTES), zeros),
        );
        let assumed = terms.equal(size, world.word(INPUT_BYTES));
        let start = State::at_entry(
            world,
            ProgramId(0),
            ENTRY,
            &[input],
            result,
            memory,
            assumed,
        );
        let paths = explore(world, start.unwrap(), limits).unwrap();
        Self {
            world,
            program,
            objects: [input, result],
            input_bytes,
            assumed,
            paths,
        }
    }

    /// A model of the conditions, in which the input lies where the interpreter puts it.
    fn model(&self, mut conditions: Vec<Term>, effort: Effort) -> Option<Model> {
        let (world, base) = (self.world, self.world.base(self.objects[0]));
        conditions.extend([
            self.assumed,
            world.terms.equal(base, world.word(INPUT_ADDRESS)),
        ]);
        match world.solve(&conditions, effort) {
            Answer::Satisfiable(model) => Some(model),
            Answer::Unsatisfiable | Answer::Unknown(_) => None,
        }
    }

    fn models(&self, seed: u64) -> Vec<Model> {
        let terms = self.world.terms;
        let random = (0..RANDOM_INPUTS).map(|index| {
            let image = generate::image(seed * RANDOM_INPUTS + index);
            let bytes = image.objects[0].bytes.values.iter().zip(&self.input_bytes);
            let pins =
                bytes.map(|(&byte, &term)| terms.equal(term, terms.constant(byte.into(), 8)));
            let effort = Effort::Within(self.world.budget());
            self.model(pins.collect(), effort)
                .expect("any bytes are an input")
        });
        let steered = (self.paths.iter().rev().take(STEERED_INPUTS))
            .filter_map(|path| self.model(vec![path.condition], Effort::Brief));
        random.chain(steered).collect()
    }

    fn compare(&self, model: &Model) -> Result<Agreement, String> {
        let terms = self.world.terms;
        let mut image = generate::image(0);
        let input = model.values(terms, &self.input_bytes);
        image.objects[0].bytes.values = input.iter().map(|&byte| byte as u8).collect();
        let execution = interpret(self.program, &image, 100_000);
        let disagree = |what: String| Err(format!("on {input:?}, {what}"));

        let taken = (self.paths.iter()).filter(|path| model.value(terms, path.condition) == 1);
        let taken: Vec<&Path> = taken.collect();
        let [path] = taken[..] else {
            return disagree(format!("{} paths are taken", taken.len()));
        };
        match (&path.end, &execution.ending) {
            (End::Returned(memory), Ending::Returned) => {
                for (&id, expected) in self.objects.iter().zip(&execution.objects) {
                    let object = memory.get(self.world, id).unwrap().unwrap();
                    let (found, expected) =
                        (self.bytes(model, &object, expected), numbers(expected));
                    if found != expected {
                        return disagree(format!("{id:?} holds\n{found:x?}, not\n{expected:x?}"));
                    }
                }
                Ok(Agreement::Returns)
            }
            // Where one instruction has two faults, either may be named.
            (End::Stopped(Stop::Undefined(_)), Ending::Stopped(Stop::Undefined(_), span))
                if path.span == *span =>
            {
                Ok(Agreement::Stops)
            }
            (End::Stopped(stop @ Stop::Abort(_)), Ending::Stopped(expected, _))
                if stop == expected =>
            {
                Ok(Agreement::Stops)
            }
            (End::Diverges | End::CutOff(_), Ending::Unfinished) => Ok(Agreement::Stops),
            (End::Stopped(Stop::Unsupported(_)) | End::CutOff(_), _) => Ok(Agreement::Refused),
            (End::Stopped(stop), expected) => disagree(format!(
                "it ends in {stop:?} at {:?}, not {expected:?}",
                path.span
            )),
            (_, expected) => disagree(format!("it does not end in {expected:?}")),
        }
    }

    /// Whether some path can return what the interpreter does, if that returns. A model of a summary need
    /// be no run, so it is only asked whether the solver rules the real one out.
    fn allows_run(&self, seed: u64) -> Option<bool> {
        let (world, terms, image) = (self.world, self.world.terms, generate::image(seed));
        let execution = interpret(self.program, &image, 100_000);
        matches!(execution.ending, Ending::Returned).then_some(())?;
        let is = |term, byte: u8| terms.equal(term, terms.constant(byte.into(), 8));
        let bytes = self.input_bytes.iter().zip(&image.objects[0].bytes.values);
        let placed = terms.equal(world.base(self.objects[0]), world.word(INPUT_ADDRESS));
        let input = terms.all(bytes.map(|(&term, &byte)| is(term, byte)).chain([placed]));
        Some(self.paths.iter().any(|path| {
            let mut all = vec![input, path.condition];
            match &path.end {
                End::Returned(memory) => {
                    for (&id, expected) in self.objects.iter().zip(&execution.objects) {
                        let object = memory.get(world, id).unwrap().unwrap();
                        for (at, (byte, gaps)) in (0..).zip(numbers(expected)) {
                            let value = object.read(world, world.word(at), 1);
                            let bits =
                                terms.and(world.address(value), terms.constant((!gaps).into(), 8));
                            all.extend([is(bits, byte & !gaps), is(world.gaps(value), gaps)]);
                        }
                    }
                }
                End::Stopped(Stop::Unsupported(_)) | End::CutOff(_) => {}
                _ => return false,
            }
            !matches!(world.solve(&all, Effort::Brief), Answer::Unsatisfiable)
        }))
    }

    /// Each byte's value and uninitialised bits.
    fn bytes(&self, model: &Model, object: &Object, like: &Bytes<Target>) -> Vec<(u8, u8)> {
        let world = self.world;
        let bytes = (0..like.values.len() as u64).map(|at| {
            let value = object.read(world, world.word(at), 1);
            let [bits, gaps] = [world.address(value), world.gaps(value)]
                .map(|term| model.value(world.terms, term) as u8);
            (bits & !gaps, gaps)
        });
        bytes.collect()
    }
}

/// Each byte's value and uninitialised bits, with pointers to the input as their addresses.
fn numbers(bytes: &Bytes<Target>) -> Vec<(u8, u8)> {
    let mut values = bytes.values.clone();
    for pointer in &bytes.pointers {
        let address = (INPUT_ADDRESS + pointer.offset).to_le_bytes();
        values[pointer.at as usize..][..POINTER_BYTES as usize].copy_from_slice(&address);
    }
    values
        .into_iter()
        .zip(bytes.uninitialised.iter().copied())
        .collect()
}

fn listing(program: &ListedProgram) -> String {
    let texts = program.functions.iter().map(|definition| match definition {
        Definition::Body(function) => format!("{}\n", keq_ir::promote_slots(function)),
        Definition::External(external) => format!("{}\n", external.symbol),
    });
    texts.collect()
}

/// `KEQ_FIRST_SEED` and `KEQ_SEEDS` choose another or a longer campaign.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn summaries_of_generated_loops_allow_every_real_run() {
    let (first, mut checked) = (setting("KEQ_FIRST_SEED", 0), 0);
    for seed in first..first + setting("KEQ_SEEDS", 60) {
        let features = Features {
            statements: [2, 3, 5][seed as usize % 3],
            hard_arithmetic: false,
            pointers_among_numbers: seed % 5 == 0,
        };
        let (program, terms) = (generate::program(seed, features), Session::default());
        let tenant = Tenant {
            program: &program,
            realm: "generated",
        };
        let world = World::new(&terms, vec![tenant], Budget::new(Work::seconds(600)));
        let limits = Limits {
            summaries: Summaries::Folds,
            ..Limits::unrolling(64, 8)
        };
        let exploration = Exploration::new(&world, &program, Shape::Slice, &limits);
        for input in (0..RANDOM_INPUTS).filter(|_| world.summarised_loops() > 0) {
            let is_allowed = exploration.allows_run(seed * RANDOM_INPUTS + input);
            assert_ne!(
                is_allowed,
                Some(false),
                "{}seed {seed}, input {input}",
                listing(&program)
            );
            checked += u32::from(is_allowed.is_some());
        }
    }
    println!("{checked} runs were checked");
    assert!(checked > 20, "only {checked} runs were checked");
}

#[test]
fn generated_programs_end_as_the_interpreter_says() {
    let first = setting("KEQ_FIRST_SEED", 0);
    let (mut returned, mut stopped, mut refused) = (0, 0, 0);
    for seed in first..first + setting("KEQ_SEEDS", 48) {
        let features = Features {
            statements: [3, 6, 10, 16][seed as usize % 4],
            hard_arithmetic: false,
            pointers_among_numbers: seed % 5 == 0,
        };
        let shape = [Shape::Words, Shape::Bytes, Shape::Slice][seed as usize % 3];
        let (program, terms) = (generate::program(seed, features), Session::default());
        let tenant = Tenant {
            program: &program,
            realm: "generated",
        };
        let world = World::new(&terms, vec![tenant], Budget::new(Work::seconds(600)));
        let exploration = Exploration::new(&world, &program, shape, &Limits::unrolling(64, 8));
        for model in exploration.models(seed) {
            match exploration.compare(&model) {
                Ok(Agreement::Returns) => returned += 1,
                Ok(Agreement::Stops) => stopped += 1,
                Ok(Agreement::Refused) => refused += 1,
                Err(difference) => {
                    panic!("{}seed {seed}, {shape:?}: {difference}", listing(&program))
                }
            }
        }
    }
    println!("{returned} inputs returned, {stopped} stopped, and {refused} were refused");
    assert!(stopped > 0 && refused * 10 < returned);
}
