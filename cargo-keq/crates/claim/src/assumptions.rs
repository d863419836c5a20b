//! What a verdict takes for granted.

use std::sync::Arc;

use keq_ir::{Effect, Mutability, Reach};

use crate::Role;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::{Harness, Region, Text};

#[derive(Clone, PartialEq)]
pub enum Assumption {
    /// The side's precondition, as it is written.
    Precondition(Role, String),
    /// The most elements behind this pointer.
    Longest(String, u64),
    Disjoint(Vec<String>),
    CommonDomain,
    /// The reference is defined.
    Defined,
    /// What `c_args` passes.
    Forwarded(Vec<String>),
    Ignored(Effect),
    IgnoredResult,
    /// What `returns` makes of the result.
    MappedResult(String),
    /// A parameter of the reference's, and what `out` says of it.
    Output(String, String),
    /// What `with` says.
    Instance(String),
    /// How many elements the pointer leads to, or the expression that says so.
    Elements(String, Result<u64, String>),
    /// A field of the reference is the length or the capacity of a sequence.
    Counter {
        field: String,
        measure: crate::bind::Measure,
        owner: String,
    },
    /// What holds of each value of one side's type.
    Invariant(String, String),
    /// The reference's field of a type is not compared.
    IgnoredField(String, String),
    BoundGlobal(Both<String>),
    Placement(Placement),
    Text(String, Text),
    /// Both sides can express this length.
    Expressible(String),
    ApartFromGlobals,
    FreeGlobal(String),
    /// The function is pure, and the same on both sides.
    Shared(Arc<str>),
    External(Arc<str>),
    /// Matching calls of callbacks do the same.
    Callbacks,
    /// A callback, and the reference's `void *` for it.
    UserData(String, String),
    /// A callback, and an argument that it is taken not to write through.
    Unwritten(String, String),
    /// The raw pointers lead into one memory.
    SharedMemory,
    Allocation,
    Floats,
}

/// What holds of the memory behind the pointers.
#[derive(Clone, PartialEq)]
pub struct Placement {
    pub regions: Vec<String>,
    /// Those of them that may be null.
    pub optional: Vec<String>,
    /// How many are behind raw pointers.
    pub raw: usize,
}

impl Assumption {
    /// Whether it only says what a proof's statement holds by its meaning.
    pub fn is_about_inputs(&self) -> bool {
        matches!(
            self,
            Self::Precondition(..)
                | Self::Longest(..)
                | Self::Forwarded(_)
                | Self::MappedResult(_)
                | Self::Output(..)
                | Self::Elements(..)
                | Self::Counter { .. }
                | Self::UserData(..)
                | Self::Placement(_)
                | Self::Text(..)
                | Self::Expressible(_)
                | Self::ApartFromGlobals
        )
    }
}

impl Context<'_> {
    /// What the user's options say.
    fn stated_assumptions(&self) -> Vec<Assumption> {
        let (options, candidate, is_pair) = (self.options, self.sides.candidate, !self.is_alone());
        let mut all = Vec::new();
        for role in [Role::Candidate, Role::Reference] {
            let test = self.sides[role].precondition.iter();
            all.extend(test.map(|it| Assumption::Precondition(role, it.text.clone())));
        }
        all.extend(
            (options.longest.iter().cloned()).map(|(name, most)| Assumption::Longest(name, most)),
        );
        all.extend(options.disjoint.iter().cloned().map(Assumption::Disjoint));
        all.extend(options.common_domain.then_some(Assumption::CommonDomain));
        all.extend(options.excludes_undefined().then_some(Assumption::Defined));
        if let Some(arguments) = candidate.forwarded_arguments.as_ref().filter(|_| is_pair) {
            all.push(Assumption::Forwarded(
                arguments.iter().map(|it| it.text.clone()).collect(),
            ));
        }
        all.extend(options.ignores.iter().copied().map(Assumption::Ignored));
        all.extend((options.ignore_result && is_pair).then_some(Assumption::IgnoredResult));
        all.extend(
            (candidate.result_map.iter()).map(|it| Assumption::MappedResult(it.text.clone())),
        );
        let outputs = self.binding.outputs.iter().zip(&candidate.outputs.values);
        all.extend(
            outputs.map(|(link, it)| Assumption::Output(link.name.clone(), it.text.clone())),
        );
        all.extend(options.instance.clone().map(Assumption::Instance));
        for parameter in &candidate.parameters {
            let count = match &parameter.reach {
                Some(Reach::Elements(count)) => Err(count.text.clone()),
                Some(Reach::Fixed(count)) => Ok(*count),
                Some(Reach::NulTerminated) | None => continue,
            };
            all.push(Assumption::Elements(parameter.name.clone(), count));
        }
        let counters = self.binding.counters(self.sides.reference).into_iter();
        all.extend(counters.map(|(field, measure, owner)| Assumption::Counter {
            field,
            measure,
            owner,
        }));
        for link in self.binding.represented(self.sides.reference) {
            let names = link.types.as_ref().map(|ty| &ty.name);
            for role in [Role::Candidate, Role::Reference] {
                let invariant = link.invariants[role].iter();
                all.extend(
                    invariant
                        .map(|it| Assumption::Invariant(names.candidate.clone(), it.text.clone())),
                );
            }
            let ignored = link
                .types
                .candidate
                .declaration
                .representation
                .iter()
                .flat_map(|it| &it.ignored);
            all.extend(
                ignored.map(|it| Assumption::IgnoredField(names.candidate.clone(), it.clone())),
            );
        }
        let bound = |index| {
            self.sides.map(|side| {
                side.globals
                    .get(index)
                    .map(|it: &keq_ir::BoundGlobal| it.name.clone())
            })
        };
        let bound = (0..).map_while(|index: usize| {
            let Both {
                reference,
                candidate,
            } = bound(index);
            Some(Assumption::BoundGlobal(Both::new(reference?, candidate?)))
        });
        all.extend(bound);
        all
    }

    /// Going by the paths so far.
    pub fn assumptions(&self, harness: Option<&Harness>) -> Vec<Assumption> {
        let (world, is_pair, mut all) = (&self.world, !self.is_alone(), self.stated_assumptions());
        all.extend(world.aim().map(|_| Assumption::SharedMemory));
        let regions = harness.map_or(&[][..], |it| &it.regions);
        all.extend(self.placement(regions).map(Assumption::Placement));
        for region in regions {
            all.extend(
                region
                    .text
                    .map(|text| Assumption::Text(region.name.clone(), text)),
            );
            let length = region.length.iter().filter(|_| is_pair);
            all.extend(length.map(|it| Assumption::Expressible(it.name.clone())));
        }
        for name in world.families().into_iter().map(|id| world.name(id)) {
            let name = name.strip_suffix(crate::inputs::TERMINATED);
            let text = Text::Utf8 {
                is_terminated: true,
            };
            all.extend(name.map(|name| Assumption::Text(name.to_owned(), text)));
        }
        let mut globals = world.mutable_globals();
        globals.retain(|(_, global, _)| {
            global.mutability == Mutability::Mutable && world.aim().is_none()
        });
        let is_apart = |it: &Region| world.watch_of(it.object).is_none_or(|it| it.is_frozen);
        if !globals.is_empty() && regions.iter().any(is_apart) {
            all.push(Assumption::ApartFromGlobals);
        }
        globals.retain(|&(id, ..)| !harness.is_some_and(|harness| harness.binds(id)));
        all.extend((globals.iter()).map(|(_, it, _)| Assumption::FreeGlobal(it.name.clone())));
        let reliances = world.reliances();
        let pure = reliances.uninterpreted.into_iter().filter(|_| is_pair);
        all.extend(pure.map(Assumption::Shared));
        all.extend(reliances.external.into_iter().map(Assumption::External));
        all.extend(reliances.calls_back.then_some(Assumption::Callbacks));
        for (name, link) in self.binding.callbacks(self.sides.reference) {
            let holder = link.context.iter().flat_map(|it| &it.holder);
            all.extend(holder.map(|it| Assumption::UserData(name.clone(), it.name.clone())));
            let trusted = link.trusted().filter(|_| reliances.calls_back);
            all.extend(trusted.map(|it| Assumption::Unwritten(name.clone(), it.name.clone())));
        }
        all.extend(reliances.allocates.then_some(Assumption::Allocation));
        all.extend(
            (reliances.computes_floats || reliances.shares_floats).then_some(Assumption::Floats),
        );
        all.dedup();
        all
    }

    fn placement(&self, regions: &[Region]) -> Option<Placement> {
        let (parameters, nullable) = (&self.sides.candidate.parameters, self.nullable_pointers());
        let is_optional = |it: &&Region| {
            it.is_optional
                || nullable
                    .iter()
                    .any(|&index| parameters[index].name == it.name)
        };
        (!regions.is_empty()).then(|| Placement {
            regions: regions.iter().map(|it| it.name.clone()).collect(),
            optional: (regions.iter().filter(is_optional).map(|it| it.name.clone())).collect(),
            raw: self.raw_pointers().len(),
        })
    }
}

/// "`a`, `b` and `c`".
pub fn joined<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    let mut names = Vec::from_iter(names.into_iter().map(|name| format!("`{name}`")));
    let last = names.pop().unwrap_or_default();
    match names.is_empty() {
        true => last,
        false => format!("{} and {last}", names.join(", ")),
    }
}
