//! Right and wrong folds of a list, and lemmas about one.

use std::rc::Rc;
use std::sync::Arc;

use keq_claim::invariant::{Aim, Fold, Hold, Invariant, Slot, Structure};
use keq_claim::lemma::{Claim, Effects, Fate, Passing, Shape, Tree};
use keq_claim::{Both, Role, Turn};
use keq_ir::{
    Action, Extent, Field, FunctionBuilder, FunctionId, ListedProgram, Op, Operand, PointerType,
    Recursion, Terminator, Type, TypeKind,
};

use super::fixture::{Fixture, WIDTH, for_every_call, integer, number, side, turn, with_entry};
use super::script::{Head, IN_STEP, Script};
use crate::Goal;

const RECURSIVE: FunctionId = FunctionId(0);
const NEXT: u64 = 8;
const NULL: Operand = Operand::constant(0, 64);

/// What a function does with each node.
type Each = fn(&mut FunctionBuilder, Operand);

/// A pointer to a node, or null, which only the candidate's type says that it owns.
fn link(role: Role, target: Arc<Type>) -> Arc<Type> {
    let pointer = match role {
        Role::Reference => PointerType::new(target, Extent::Unknown),
        Role::Candidate => PointerType {
            owned: true,
            optional: true,
            ..PointerType::new(target, Extent::One)
        },
    };
    Arc::new(Type::new("a link", 8, 8, TypeKind::Pointer(pointer)))
}

/// `struct { u32 value; link next; }`
fn node(role: Role) -> Arc<Type> {
    let declared = |recursion, kind| {
        let mut ty = Type::new("a node", 16, 8, kind);
        ty.declaration.recursion = Some((recursion, 0));
        Arc::new(ty)
    };
    let again = declared(
        Recursion::Folded,
        TypeKind::Opaque("a recursive type".into()),
    );
    let field = |(name, at, ty): (&str, u64, _)| Field {
        name: name.into(),
        bit_offset: at * 8,
        bit_width: None,
        ty,
    };
    let fields = [
        ("value", 0, integer(4, false)),
        ("next", NEXT, link(role, again)),
    ];
    declared(
        Recursion::Whole,
        TypeKind::Struct {
            fields: fields.map(field).into(),
            by_position: true,
        },
    )
}

fn on_lists(programs: [ListedProgram; 2]) -> Fixture {
    Fixture {
        sides: Role::BOTH.map(|role| side(link(role, node(role)), None)),
        programs,
        options: Default::default(),
    }
}

fn next(code: &mut FunctionBuilder, node: Operand) -> Operand {
    let address = code.offset_by(node, NEXT);
    code.load(address, 64, 8)
}

/// `for (k = x, sum = 0; k; k = k->next) { sum += k->value; each(k); } return sum;`
fn walking(each: Each) -> ListedProgram {
    with_entry(ListedProgram::default(), &|code, argument| {
        let [cursor, sum] =
            [(64, "k"), (WIDTH, "sum")].map(|it| code.named_register(it.0, Some(it.1.into())));
        let first = code.load(argument, 64, 8);
        code.copy(cursor, first);
        code.copy(sum, number(0));
        let [head, body, exit] = [(); 3].map(|()| code.block());
        code.jump(head);
        code.switch_to(head);
        let is_done = code.compute(Op::Equal, &[cursor.into(), NULL]);
        code.branch(is_done, exit, body);
        code.switch_to(body);
        let value = code.load(cursor.into(), WIDTH, 4);
        let more = code.compute(Op::Add, &[sum.into(), value]);
        code.copy(sum, more);
        each(code, cursor.into());
        let further = next(code, cursor.into());
        code.copy(cursor, further);
        code.jump(head);
        code.switch_to(exit);
        sum.into()
    })
}

/// That the sums are equal, and the lists related, with each `k` as the aim says.
fn folded(goal: &Goal, head: &Head, aim: Aim, is_null: Option<bool>) -> Invariant {
    let (context, harness) = (goal.context(), goal.harness());
    let cell = |role, object| Slot::Cell {
        role,
        object,
        offset: 0,
        size: 8,
    };
    let slots = Role::BOTH.map(|role| {
        [
            (cell(role, harness.arguments[role][0]), Aim::Root),
            (head.slot(role, "k"), aim),
        ]
    });
    let edge = keq_claim::bind::Link::unfolded(&Both::from_fn(node))
        .ok()
        .and_then(|block| {
            let keq_claim::bind::Link::Record(members) = block else {
                return None;
            };
            members
                .into_iter()
                .map(|it| it.link)
                .find(|it| it.as_edge().is_some())
        });
    let mut structure = Structure::new(
        head.world,
        edge.unwrap(),
        slots.concat(),
        Both::twice(false),
    );
    structure.is_null = is_null;
    let mut invariant = head.equal(&["sum"]);
    invariant.folds.push(Fold::Structure(Box::new(structure)));
    let (entry, _) = head
        .entry
        .settled(context, harness, &invariant.folds, &[])
        .unwrap();
    let ghosts = entry.memory(Role::Reference).unwrap().iter().map(|it| it.0);
    let ghosts = ghosts.filter(|&id| head.entry.object(head.world, Role::Reference, id).is_none());
    invariant
        .slots
        .extend(ghosts.map(|id| (cell(Role::Reference, id), Hold::Free)));
    invariant
}

fn is_folded(each: [Each; 2], aim: Aim, is_null: Option<bool>) -> bool {
    on_lists(each.map(walking)).attempt(|_, goal| {
        let goal = &goal.unfolded(3).unwrap();
        let claim = |head: &Head| folded(goal, head, aim, is_null);
        Script::new(goal, IN_STEP, &[&claim]).is_accepted()
    })
}

fn nothing(_: &mut FunctionBuilder, _: Operand) {}

fn wipe(code: &mut FunctionBuilder, node: Operand) {
    code.store(node, number(0), 4);
}

#[test]
fn a_true_fold_is_accepted() {
    assert!(is_folded([nothing, nothing], Aim::Node, None));
    assert!(is_folded([wipe, wipe], Aim::Node, None));
}

#[test]
fn a_fold_that_misplaces_its_cursors_is_refused() {
    for aim in [Aim::Root, Aim::Cell, Aim::Parent(NEXT), Aim::Passed(0)] {
        assert!(!is_folded([nothing, nothing], aim, None), "{aim:?}");
    }
    for is_null in [false, true] {
        assert!(!is_folded([nothing, nothing], Aim::Node, Some(is_null)));
    }
}

#[test]
fn a_fold_of_lists_that_come_to_differ_is_refused() {
    assert!(!is_folded([nothing, wipe], Aim::Node, None));
    assert!(!is_folded([wipe, nothing], Aim::Node, None));
}

/// `g(k) = (k->next ? g(k->next) : 0) + step`, after `each(k)`.
#[derive(Clone, Copy)]
struct Count {
    step: u128,
    each: Each,
    /// The inner call gets `k` again.
    stays: bool,
    frees: bool,
}

const COUNT: Count = Count {
    step: 1,
    each: nothing,
    stays: false,
    frees: false,
};

impl Count {
    fn program(self) -> ListedProgram {
        let (mut program, mut code) = (ListedProgram::default(), FunctionBuilder::new("g"));
        let (node, step) = (
            Operand::from(code.parameter(64, None)),
            Operand::constant(self.step, 64),
        );
        (self.each)(&mut code, node);
        let further = next(&mut code, node);
        if self.frees {
            code.push(Action::Free { pointer: node });
        }
        let [base, rest] = [(); 2].map(|()| code.block());
        let is_last = code.compute(Op::Equal, &[further, NULL]);
        code.branch(is_last, base, rest);
        code.switch_to(base);
        code.terminate(Terminator::Return(vec![step]));
        code.switch_to(rest);
        let inner = code.call(
            Operand::Function(RECURSIVE),
            &[if self.stays { node } else { further }],
            &[64],
        )[0];
        let sum = code.compute(Op::Add, &[inner, step]);
        code.terminate(Terminator::Return(vec![sum]));
        program.add_function(code.finish());
        with_entry(program, &|_, _| number(0))
    }
}

/// Whether the kernel makes it a lemma, by induction, that the functions agree and that this is their list's fate.
fn is_established(functions: [Count; 2], fate: Fate) -> bool {
    let tree = Tree {
        types: Both::from_fn(node),
        passing: Both::twice(Some(Passing {
            position: 0,
            is_by_address: false,
        })),
        fate,
    };
    let claim = Claim {
        functions: Both::twice(RECURSIVE),
        names: Both::twice("g".into()),
        shape: Shape {
            parameters: Both::twice(vec![64]),
            results: Both::twice(vec![64]),
            numbers: Vec::new(),
            buffers: Vec::new(),
            globals: Vec::new(),
            vectors: Vec::new(),
            visitors: Vec::new(),
            tree: Some(tree),
        },
        facts: Vec::new(),
    };
    let turn = Turn {
        recursive: vec![claim.functions],
        ..turn()
    };
    on_lists(functions.map(Count::program)).with_kernel(|kernel| {
        let assumed = [Rc::new(kernel.assume(claim.clone(), Effects::none(0)))];
        let done = kernel.attempt(Some(&claim), &assumed, &turn, |attempt| {
            let theorem = for_every_call(attempt.goal().unwrap());
            theorem.is_some_and(|it| attempt.establish(&it, Some(&assumed[0])).is_ok())
        });
        done.unwrap()
    })
}

const KEPT: Fate = Fate::Kept { counts: false };

#[test]
fn a_true_lemma_about_a_list_is_established() {
    assert!(is_established([COUNT; 2], KEPT));
    assert!(is_established([COUNT; 2], Fate::Kept { counts: true }));
    assert!(is_established(
        [Count {
            each: wipe,
            ..COUNT
        }; 2],
        Fate::Changed
    ));
    assert!(is_established(
        [Count {
            frees: true,
            ..COUNT
        }; 2],
        Fate::Freed
    ));
}

#[test]
fn functions_that_differ_get_no_lemma() {
    assert!(!is_established([COUNT, Count { step: 2, ..COUNT }], KEPT));
    assert!(!is_established(
        [
            COUNT,
            Count {
                each: wipe,
                ..COUNT
            }
        ],
        Fate::Changed
    ));
}

#[test]
fn a_lemma_with_the_wrong_fate_is_refused() {
    assert!(!is_established(
        [Count {
            each: wipe,
            ..COUNT
        }; 2],
        KEPT
    ));
    assert!(!is_established(
        [Count {
            frees: true,
            ..COUNT
        }; 2],
        KEPT
    ));
    assert!(!is_established(
        [Count { step: 2, ..COUNT }; 2],
        Fate::Kept { counts: true }
    ));
    assert!(!is_established([COUNT; 2], Fate::Freed));
    assert!(!is_established(
        [
            Count {
                frees: true,
                ..COUNT
            },
            COUNT
        ],
        Fate::Freed
    ));
}

#[test]
fn the_hypothesis_is_only_about_smaller_lists() {
    assert!(!is_established(
        [
            COUNT,
            Count {
                stays: true,
                ..COUNT
            }
        ],
        KEPT
    ));
    assert!(!is_established(
        [Count {
            stays: true,
            ..COUNT
        }; 2],
        KEPT
    ));
}
