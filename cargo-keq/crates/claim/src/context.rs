//! What every step of checking one pair works with.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use keq_budget::Budget;
use keq_explore::{Contents, Devices, Exhausted, Memory, Object, ObjectId, Tenant, World};
use keq_ir::{Effect, Side, Span, Type};
use keq_solver::{Answer, Session};
use keq_terms::Term;

use crate::bind::{Binding, Link, Unbound, signature_error};
use crate::both::Both;
use crate::journal::Journal;
use crate::lemma::Claim;
use crate::{Cause, Obstacle, Options, Refusal, Role, SetupError, Subject, obstacle};

pub struct Context<'c> {
    pub world: World<'c>,
    pub sides: Both<&'c Side>,
    pub binding: Binding,
    pub options: &'c Options,
    pub purpose: Purpose<'c>,
    pub journal: Journal,
    /// A panic may have agreed only by [`Options::debug_assertions`].
    pub has_excused_a_panic: Cell<bool>,
    /// A spurious model only loses the proof in hand, so expressions may be summarised.
    pub is_inducting: Cell<bool>,
    /// The pair whose lack of a proof has stopped one on a shared memory.
    pub unproven_callee: RefCell<Option<Rc<str>>>,
    /// The fields that no function may touch, by what their seals call them.
    unbound: RefCell<Vec<(Arc<str>, Unbound)>>,
    /// Those that invariants have unfolded.
    contexts: RefCell<Vec<crate::invariant::Surroundings>>,
    lists: RefCell<Vec<crate::nodes::Nodes>>,
    /// The links of recursive types.
    unfolded: RefCell<Vec<Unfolded>>,
}

type Unfolded = (Both<Arc<Type>>, Rc<Link>);

/// Which of a check's answers are of use.
#[derive(Clone, Copy)]
pub enum Purpose<'c> {
    /// Any.
    Verdict,
    /// Only a proof: of this lemma, or of the pair with lemmas in place of calls.
    Trial(Option<&'c Claim>),
    /// Only whether the candidate goes wrong, and where. The reference does nothing.
    Safety(&'c dyn Audit),
}

/// What is known of one program whose own obligations are the subject.
pub trait Audit {
    /// Whether a run that takes this path shows a failure that is not known yet.
    fn is_news(&self, path: &keq_explore::Path) -> bool;

    /// The type by which to show a global.
    fn type_of_global(&self, name: &str) -> Option<&keq_ir::Type>;
}

impl<'c> Context<'c> {
    pub fn new(
        terms: &'c Session,
        subjects: Both<Subject<'c>>,
        options: &'c Options,
        purpose: Purpose<'c>,
        budget: Budget,
    ) -> Result<Self, SetupError> {
        let sides = subjects.map(|subject| subject.side);
        let tenants = Role::BOTH.map(|role| Tenant {
            program: subjects[role].program,
            realm: &sides[role].language,
        });
        let mut world = World::new(terms, tenants.into(), budget);
        world.ignored = &options.ignores;
        world.devices = match purpose {
            Purpose::Safety(_) => Devices::Nowhere,
            // A lemma's buffers may be any of its caller's.
            Purpose::Trial(Some(_)) => Devices::Unknown,
            Purpose::Verdict | Purpose::Trial(None) => {
                let parameters = (0..).zip(&sides.candidate.parameters);
                let alone =
                    parameters.filter(|(_, it)| options.disjoint.contains(&vec![it.name.clone()]));
                Devices::Outside {
                    except: alone.map(|it| it.0).collect(),
                }
            }
        };
        Ok(Self {
            binding: Binding::new(sides, options)?,
            world,
            sides,
            options,
            purpose,
            journal: Journal::new(options.trace.is_some()),
            has_excused_a_panic: Cell::new(false),
            is_inducting: Cell::new(false),
            unproven_callee: RefCell::default(),
            unbound: RefCell::default(),
            contexts: RefCell::default(),
            lists: RefCell::default(),
            unfolded: RefCell::default(),
        })
    }
}

impl Context<'_> {
    /// Whether there is only the candidate, and its own obligations.
    pub fn is_alone(&self) -> bool {
        matches!(self.purpose, Purpose::Safety(_))
    }

    pub(crate) fn contexts(&self) -> Vec<crate::invariant::Surroundings> {
        self.contexts.borrow().clone()
    }

    pub(crate) fn add_context(&self, context: crate::invariant::Surroundings) {
        self.contexts.borrow_mut().push(context);
    }

    pub(crate) fn lists(&self) -> std::cell::Ref<'_, Vec<crate::nodes::Nodes>> {
        self.lists.borrow()
    }

    /// Gives its index.
    pub(crate) fn add_list(&self, nodes: crate::nodes::Nodes) -> usize {
        self.lists.borrow_mut().push(nodes);
        self.lists().len() - 1
    }

    /// Whether `errno` counts, going by the paths so far.
    pub fn compares_errno(&self) -> bool {
        let is_wanted = !self.options.ignores.contains(&Effect::Errno) && !self.is_alone();
        is_wanted && self.world.is_errno_assigned()
    }

    /// Does `work` in one of `parts` equal parts of what is left of the budget.
    pub fn within<T>(&self, parts: u32, work: impl FnOnce() -> T) -> T {
        self.world.within(self.world.share(parts), work)
    }

    /// An object that the checker made. One that has died reads as uninitialised.
    pub fn object(&self, memory: &Memory, id: ObjectId) -> Object {
        let world = &self.world;
        memory
            .get(world, id)
            .ok()
            .flatten()
            .unwrap_or_else(|| Object::new(world, world.word(0), Contents::uninitialised()))
    }

    /// Whether the solver shows that `condition` never holds.
    pub fn is_impossible(&self, condition: Term) -> bool {
        matches!(self.world.decide(&[condition]), Answer::Unsatisfiable)
    }

    /// What messages call a side: its language, unless the other side has the same.
    pub fn title(&self, role: Role) -> &str {
        match role {
            _ if self.sides.reference.language != self.sides.candidate.language => {
                &self.sides[role].language
            }
            Role::Reference => "the reference",
            Role::Candidate => "the candidate",
        }
    }

    /// How messages name the options.
    pub fn words(&self) -> &'static keq_ir::Words {
        self.options.spelling.words()
    }

    fn way_to_narrow(&self) -> String {
        format!(
            "narrow the inputs with {}, or pair smaller functions",
            self.words().requires
        )
    }

    pub fn setup_error(&self, headline: String, help: impl AsRef<str>) -> Refusal {
        Refusal::Error(signature_error(self.sides, headline, help.as_ref()))
    }

    /// What a [`Link::Recursive`] with these types stands for.
    pub fn unfolded(&self, types: &Both<Arc<Type>>) -> Result<Rc<Link>, Unbound> {
        if let Some((_, link)) = self.unfolded.borrow().iter().find(|it| it.0 == *types) {
            return Ok(link.clone());
        }
        let mut link = Link::unfolded(types)?;
        link.open_enums(self.sides);
        let link = Rc::new(link);
        (self.unfolded.borrow_mut()).push((types.clone(), link.clone()));
        Ok(link)
    }

    /// What a seal is to call this field.
    pub(crate) fn note_unbound(&self, field: crate::name::Name, why: &Unbound) -> Arc<str> {
        let what = Arc::<str>::from(format!("`{field}`"));
        self.note_unmade(what.clone(), why.clone());
        what
    }

    pub(crate) fn note_unmade(&self, what: Arc<str>, why: impl Into<Unbound>) {
        let mut known = self.unbound.borrow_mut();
        if known.iter().all(|it| it.0 != what) {
            known.push((what, why.into()));
        }
    }

    pub fn unsupported(&self, role: Role, what: &str, span: Option<Span>) -> Refusal {
        if let Some((_, Unbound { why, help })) =
            self.unbound.borrow().iter().find(|it| *it.0 == *what)
        {
            if self.is_alone() {
                return self.input_error(why.clone());
            }
            let headline = format!(
                "{} touches {what}, which does not bind: {why}",
                self.title(role)
            );
            let help = (help.as_deref())
                .unwrap_or("say how the types correspond with `#[keq::represents]`");
            let mut error = signature_error(self.sides, headline, help);
            error
                .places
                .extend(span.map(|span| (span, "touched here".into())));
            return Refusal::Error(error);
        }
        Refusal::Inconclusive(Obstacle {
            cause: Cause::Unsupported,
            headline: format!(
                "{} reaches {what}, which keq does not support",
                self.title(role)
            ),
            role: Some(role),
            places: span
                .into_iter()
                .map(|span| (span, "reached here".into()))
                .collect(),
            help: vec![format!(
                "this is a limit of keq, not a fault in the code; {} can leave out the inputs that get there",
                self.words().requires
            )],
        })
    }

    pub fn timed_out(&self, question: &str) -> Refusal {
        Refusal::Inconclusive(self.ran_out(&format!("decide {question}")))
    }

    /// The budget did not suffice for this aim. The figure is the user's, of which this check may have had a part.
    pub fn ran_out(&self, aim: &str) -> Obstacle {
        let seconds = self.options.timeout.as_secs();
        Obstacle {
            cause: Cause::Timeout,
            headline: format!("{seconds} s of work were not enough to {aim}"),
            role: None,
            places: Vec::new(),
            help: vec![
                format!("allow more with {}", self.words().timeout),
                self.way_to_narrow(),
            ],
        }
    }

    pub(crate) fn exhausted(&self, exhausted: Exhausted) -> Refusal {
        match exhausted {
            Exhausted::Budget(span) => Refusal::Inconclusive(Obstacle {
                places: Vec::from_iter(span.map(|span| (span, "the work ran out here".into()))),
                ..self.ran_out("explore every path")
            }),
            Exhausted::Paths(most) => {
                let headline = format!("there are more than {most} paths that cannot be merged");
                obstacle(Cause::Timeout, headline, self.way_to_narrow())
            }
        }
    }
}
