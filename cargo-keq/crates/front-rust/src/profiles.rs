//! The two profiles in which a proof holds unless one is named.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use crate::{Pair, Port, Reference, RepresentedType};

/// The profile that is proven first.
pub const DEV: &str = "dev";
/// The one that is proven as well.
pub const RELEASE: &str = "release";

/// What the run's other profile makes of a pair.
#[derive(Clone, Debug, Default)]
pub enum Twin {
    /// The run has one profile.
    #[default]
    None,
    /// The same pair, as that profile builds it.
    Paired(Box<Pair>),
    /// This profile has no such function, or has other attributes on it.
    Absent(&'static str),
    /// This profile has the function, and no attribute on it.
    Unpaired(&'static str),
}

/// A package, a binary's name unless it is the library, and a function's path.
pub type Function = (String, Option<String>, String);

/// What one profile builds.
#[derive(Default)]
pub struct Found {
    pub pairs: Vec<Pair>,
    pub types: Vec<RepresentedType>,
    pub functions: BTreeSet<Function>,
    pub ports: Vec<Port>,
}

impl Pair {
    /// The pair in each profile that has it.
    pub fn builds(&self) -> impl Iterator<Item = &Self> {
        let twin = match &self.twin {
            Twin::Paired(twin) => Some(&**twin),
            _ => None,
        };
        [self].into_iter().chain(twin)
    }

    fn function(&self) -> Function {
        let binary = self.krate.binary.clone();
        (self.package.clone(), binary, self.path.clone())
    }

    fn has_reference_of(&self, other: &Self) -> bool {
        match (&self.reference, &other.reference) {
            (Reference::C(a), Reference::C(b)) => (&a.file, &a.function) == (&b.file, &b.function),
            (Reference::Rust { path: a }, Reference::Rust { path: b }) => a == b,
            _ => false,
        }
    }
}

/// `dev`, with the twins of its pairs, and in each package then the pairs that only `release` has.
pub fn join(mut dev: Found, mut release: Found) -> Found {
    let paired = |found: &Found| BTreeSet::from_iter(found.pairs.iter().map(Pair::function));
    let (paired_in_dev, paired_in_release) = (paired(&dev), paired(&release));
    let lone = |pair: &Pair, other: &Found, paired: &BTreeSet<Function>, profile| {
        let function = pair.function();
        match other.functions.contains(&function) && !paired.contains(&function) {
            true => Twin::Unpaired(profile),
            false => Twin::Absent(profile),
        }
    };
    let mut left = HashMap::<_, Vec<_>>::new();
    for (position, pair) in take(&mut release.pairs).into_iter().enumerate() {
        (left.entry(pair.function()).or_default()).push((position, pair));
    }
    let mut pairs = take(&mut dev.pairs);
    // `cfg` may choose between two functions of one name, each with an attribute of its own.
    for needs_same_place in [true, false] {
        for pair in pairs.iter_mut().filter(|it| matches!(it.twin, Twin::None)) {
            let others = left.entry(pair.function()).or_default();
            let fits = |(_, other): &(usize, Pair)| {
                pair.has_reference_of(other)
                    && pair.options.instance == other.options.instance
                    && (!needs_same_place || pair.attribute == other.attribute)
            };
            match others.iter().position(fits) {
                Some(at) => pair.twin = Twin::Paired(Box::new(others.remove(at).1)),
                None if needs_same_place => {}
                None => pair.twin = lone(pair, &release, &paired_in_release, RELEASE),
            }
        }
    }
    let mut left = Vec::from_iter(left.into_values().flatten());
    left.sort_by_key(|&(position, _)| position);
    pairs.extend(left.into_iter().map(|(_, pair)| Pair {
        twin: lone(&pair, &dev, &paired_in_dev, DEV),
        ..pair
    }));
    pairs.sort_by(|a, b| a.package.cmp(&b.package));
    dev.types.append(&mut release.types);
    Found { pairs, ..dev }
}
