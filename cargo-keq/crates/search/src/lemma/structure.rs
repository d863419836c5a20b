//! Lemmas about functions that recurse over a linked structure.

use std::cell::RefCell;
use std::sync::Arc;

use keq_claim::bind::{CallbackLink, Link};
use keq_claim::callback::parts_of;
use keq_claim::lemma::{
    Buffer, Claim, Fate, Number, Passing, Shape, Stretch, Tree, Vector, Visitor,
};
use keq_claim::name::Name;
use keq_claim::{Both, Purpose, Role};
use keq_explain::Finding;
use keq_explore::{CallSite, Limits, Overseer, Path, ProgramId, StandIn, World};
use keq_ir::{FunctionId, POINTER_BITS, POINTER_BYTES, Type};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::lemma::composer::Composer;
use crate::lemma::graph::plain_name;
use crate::lemma::vectors;

/// At the first depth each function of a cycle of calls is under way when one meets a stub, unless
/// a compiler has inlined it into itself.
const SCOUTED_DEPTHS: [u32; 3] = [1, 2, 3];
const LARGEST_BUFFER: u64 = 64;
const SCOUTED_ITERATIONS: u32 = 3;
/// One lemma may rest on another that was met later.
const PASSES: usize = 2;

/// A function that was seen to call itself on a stub.
struct Recursion {
    id: FunctionId,
    name: String,
    parameters: Vec<u32>,
    results: Vec<u32>,
    passing: Passing,
    types: Both<Arc<Type>>,
    /// Only this side's positions are known.
    visitors: Vec<Visitor>,
    vectors: Vec<Vector>,
    buffers: Vec<Buffer>,
}

impl Recursion {
    /// The position and width of each parameter that is a number.
    fn numbers(&self, role: Role) -> Vec<(usize, u32)> {
        let is_taken = |position| {
            let has = |it: &Visitor| {
                let first = it.positions[role];
                (first..first + it.link.words(role)).contains(&position)
                    || it.data == Some(position)
            };
            let vectors = self.vectors.iter().map(|it| it.positions[role]);
            let mut pointers = vectors.chain(self.buffers.iter().map(|it| it.positions[role]));
            self.passing.position == position
                || self.visitors.iter().any(has)
                || pointers.any(|it| it == position)
        };
        (self.parameters.iter().copied().enumerate())
            .filter(|it| !is_taken(it.0))
            .collect()
    }
}

/// Notes those. A pointer to a block may pass for one to its first field, so there may be too many.
#[derive(Default)]
struct Scout {
    seen: RefCell<Both<Vec<Recursion>>>,
    /// How the pair's callbacks bind, and the user data of each.
    links: RefCell<Vec<CallbackLink>>,
    data: RefCell<Vec<Term>>,
    vectors: Vec<Vector>,
}

fn is_certain(world: &World, call: &CallSite, claim: Term) -> bool {
    let others = [call.state.condition(), world.terms.not(claim)];
    matches!(world.solve(&others, Effort::Brief), Answer::Unsatisfiable)
}

/// A small value without pointers that the argument leads to, such as a counter.
fn buffer(world: &World, call: &CallSite, position: usize) -> Option<Buffer> {
    let rest = Stretch::behind(world, call.memory(), call.arguments[position])?;
    let size = world
        .as_word(rest.size)
        .filter(|it| (1..=LARGEST_BUFFER).contains(it))?;
    (!rest.object.contents.may_hold_pointers()).then(|| Buffer {
        name: format!("argument {}", position + 1),
        positions: Both::twice(position),
        unit: (1 << size.trailing_zeros())
            .min(world.alignment(rest.id))
            .min(POINTER_BYTES),
        stride: size,
        count: None,
        is_text: false,
        is_blank: false,
    })
}

impl Scout {
    fn vectors(&self, world: &World, role: Role, call: &CallSite) -> Vec<Vector> {
        let vector = |(position, &pointer)| {
            let mut ways = (self.vectors.iter())
                .map(|it| vectors::placed(world, it, Both::twice(position), pointer));
            ways.find(|it| {
                (it.passed(world, role, call.memory(), pointer))
                    .is_some_and(|it| is_certain(world, call, it.fit))
            })
        };
        call.arguments
            .iter()
            .enumerate()
            .filter_map(vector)
            .collect()
    }

    /// The pair's callbacks that the call hands on.
    fn visitors(&self, world: &World, role: Role, call: &CallSite) -> Vec<Visitor> {
        let (links, data) = (self.links.borrow(), self.data.borrow());
        let mut data =
            (0..call.arguments.len()).filter(|&at| data.contains(&call.arguments[at].bits));
        let visitor = |position| {
            let ways = links.iter().flat_map(|link| {
                [false, true].map(|is_indirect| CallbackLink {
                    is_indirect,
                    ..link.clone()
                })
            });
            let link = ways.into_iter().find(|link| {
                (link.argument(world, role, call, position))
                    .is_some_and(|it| is_certain(world, call, it.1))
            })?;
            Some(Visitor {
                data: link.context.as_ref().and_then(|_| data.next()),
                positions: Both::twice(position),
                link,
            })
        };
        (0..call.arguments.len()).filter_map(visitor).collect()
    }
}

impl Overseer for Scout {
    fn stand_in(&self, world: &World, call: &CallSite) -> Option<StandIn> {
        let role = Role::of(call.program);
        let seen = &mut self.seen.borrow_mut()[role];
        let widths = || call.arguments.iter().map(|it| world.terms.width(it.bits));
        let ways = (0..call.arguments.len()).flat_map(|position| {
            [false, true].map(|is_by_address| Passing {
                position,
                is_by_address,
            })
        });
        for passing in ways.filter(|_| call.is_recursive()) {
            let pointer = passing
                .pointer(world, call)
                .filter(|it| !world.is_false(it.1));
            let targets = pointer
                .into_iter()
                .flat_map(|it| world.targets(it.0.provenance));
            let types =
                |id| Both::try_from_fn(|role| world.stub_type(id, role.program()).ok_or(())).ok();
            let is_new = !seen
                .iter()
                .any(|it| (it.id, it.passing) == (call.id, passing));
            if let Some(types) = targets
                .filter_map(|it| types(it.1?))
                .next()
                .filter(|_| is_new)
            {
                let (visitors, vectors) = (
                    self.visitors(world, role, call),
                    self.vectors(world, role, call),
                );
                let is_free = |&at: &usize| {
                    let words = visitors.iter().flat_map(|it| {
                        (0..it.link.words(role)).map(|word| it.positions[role] + word)
                    });
                    let mut taken = words.chain(vectors.iter().map(|it| it.positions[role]));
                    at != passing.position && !taken.any(|it| it == at)
                };
                let others = (0..call.arguments.len()).filter(is_free);
                seen.push(Recursion {
                    buffers: others.filter_map(|at| buffer(world, call, at)).collect(),
                    id: call.id,
                    name: call.function.name.clone(),
                    parameters: widths().collect(),
                    results: call.function.result_widths()?,
                    passing,
                    types,
                    visitors,
                    vectors,
                });
            }
        }
        None
    }

    fn review(&self, _: &World, _: ProgramId, _: &mut Vec<Path>) {}
}

/// That the functions agree, with their other parameters paired in order.
fn claim(sides: Both<Option<&Recursion>>, fate: Fate) -> Option<Claim> {
    let others = Both::from_fn(|role| sides[role].map_or(Vec::new(), |it| it.numbers(role)));
    let callbacks = sides.map(|side| side.map_or(&[][..], |it| &it.visitors));
    let visitors =
        (callbacks.reference.iter().zip(callbacks.candidate)).map(|(theirs, own)| Visitor {
            link: own.link.clone(),
            positions: Both::new(theirs.positions.reference, own.positions.candidate),
            data: theirs.data,
        });
    let growable = sides.map(|side| side.map_or(&[][..], |it| &it.vectors));
    let vectors = growable
        .reference
        .iter()
        .zip(growable.candidate)
        .map(|(theirs, own)| {
            let mut vector = own.clone();
            vector.positions.reference = theirs.positions.reference;
            vector
        });
    let small = sides.map(|side| side.map_or(&[][..], |it| &it.buffers));
    let buffers = small
        .reference
        .iter()
        .zip(small.candidate)
        .map(|(theirs, own)| Buffer {
            positions: Both::new(theirs.positions.reference, own.positions.candidate),
            ..own.clone()
        });
    let mut results = sides.map(|side| side.map_or(Vec::new(), |it| it.results.clone()));
    if let Fate::Replaced { is_returned } = fate {
        for role in Role::BOTH.into_iter().filter(|&role| is_returned[role]) {
            results[role].pop_if(|it| *it == POINTER_BITS)?;
        }
    }
    let numbers = others
        .reference
        .iter()
        .zip(&others.candidate)
        .map(|(first, second)| Number {
            name: format!("argument {}", second.0 + 1),
            width: first.1.min(second.1),
            is_signed: false,
            positions: Both::new(Some(first.0), Some(second.0)),
        });
    let tree = Tree {
        types: sides.candidate.or(sides.reference)?.types.clone(),
        passing: sides.map(|side| Some(side?.passing)),
        fate,
    };
    let lengths = [
        callbacks.map(<[_]>::len),
        growable.map(<[_]>::len),
        small.map(<[_]>::len),
    ];
    let fits = lengths.iter().all(Both::is_same)
        && others.as_ref().map(Vec::len).is_same()
        && results.as_ref().map(Vec::len).is_same();
    (fits && tree.is_coherent()).then(|| Claim {
        functions: sides.map(|side| side.map_or(Claim::NOBODY, |it| it.id)),
        names: sides.map(|side| side.map_or("nothing".into(), |it| it.name.clone())),
        shape: Shape {
            parameters: sides.map(|side| side.map_or(Vec::new(), |it| it.parameters.clone())),
            results,
            numbers: numbers.collect(),
            buffers: buffers.collect(),
            vectors: vectors.collect(),
            globals: Vec::new(),
            visitors: visitors.collect(),
            tree: Some(tree),
        },
        facts: Vec::new(),
    })
}

/// What may be true of the functions, the likeliest first.
fn claims(seen: &Both<Vec<Recursion>>) -> Vec<Claim> {
    let mut all = Vec::new();
    for role in Role::BOTH {
        for one in &seen[role] {
            let alone = Both::from_fn(|own| (own == role).then_some(one));
            all.extend(
                [Fate::Freed, Fate::Emptied]
                    .into_iter()
                    .filter_map(|fate| claim(alone, fate)),
            );
        }
    }
    let pairs = (seen.reference.iter())
        .flat_map(|first| seen.candidate.iter().map(move |it| Both::new(first, it)));
    let mut pairs = Vec::from_iter(pairs.filter(|it| it.map(|one| &one.types).is_same()));
    pairs.sort_by_key(|it| !it.map(|one| plain_name(&one.name)).is_same());
    for pair in pairs {
        let counts = pair.candidate.results.contains(&POINTER_BITS);
        let is_returned = pair.map(|it| !it.passing.is_by_address);
        let fates = [
            Fate::Kept { counts },
            Fate::Kept { counts: false },
            Fate::Replaced { is_returned },
            Fate::Changed,
            Fate::Freed,
        ];
        all.extend(
            fates
                .into_iter()
                .filter_map(|fate| claim(pair.map(Some), fate)),
        );
    }
    all.dedup();
    all
}

impl Composer<'_> {
    /// Proves the user's pair with lemmas in place of the calls that are given stubs.
    pub fn recurse(&mut self) -> Option<Finding> {
        let scout = Scout {
            vectors: vectors::kinds(self.pair),
            ..Scout::default()
        };
        for role in Role::BOTH {
            let alone = |id| Both::from_fn(|own| if own == role { id } else { Claim::NOBODY });
            self.kept.extend(self.graphs[role].recursive().map(alone));
        }
        self.explore(Purpose::Trial(None), &scout, 4, |composer, goal| {
            let context = goal.context();
            let limits = Limits::unrolling(context.options.unwind, SCOUTED_ITERATIONS);
            for argument in &context.binding.arguments {
                argument.link.visit(Name::Root(""), &mut |link, _| {
                    if let Link::Callback(link) = link {
                        scout.links.borrow_mut().push((**link).clone());
                    }
                });
            }
            let addresses = goal.harness().callbacks.iter().map(|it| it.1.candidate);
            (scout.data).replace(
                addresses
                    .map(|it| parts_of(&context.world, it)[1])
                    .collect(),
            );
            for role in Role::BOTH {
                let is_recursive = composer.graphs[role].recursive().next().is_some();
                for depth in SCOUTED_DEPTHS {
                    let start = context
                        .start(goal.unfolded(depth).ok()?.harness(), role)
                        .ok()?;
                    keq_explore::explore(&context.world, start, &limits).ok()?;
                    if !is_recursive || !scout.seen.borrow()[role].is_empty() {
                        break;
                    }
                }
            }
            Some(())
        });
        self.kept.clear();
        let mut seen = scout.seen.take();
        (Role::BOTH.into_iter())
            .for_each(|role| seen[role].sort_by_key(|it| it.passing.is_by_address));
        let claims = claims(&seen);
        for _ in 0..PASSES {
            let known = self.about_trees().len();
            for claim in &claims {
                let is_covered = |role: Role| {
                    let functions = self
                        .about_trees()
                        .into_iter()
                        .map(|it| it.summary().claim.functions[role]);
                    functions
                        .filter(|&it| it != Claim::NOBODY)
                        .any(|it| it == claim.functions[role])
                };
                if !Role::BOTH.into_iter().any(is_covered) {
                    self.attempt_lemma(claim.clone());
                }
            }
            if self.about_trees().len() == known {
                break;
            }
        }
        let lemmas = self.about_trees();
        (!lemmas.is_empty()).then(|| self.prove_pair(&lemmas))?
    }
}
