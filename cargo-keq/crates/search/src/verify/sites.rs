//! The places at which a program can go wrong, and which of them have been seen to.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use keq_claim::journal::{Entry, Heading};
use keq_claim::{ObligationKind, Subject};
use keq_explore::{End, Path};
use keq_ir::{
    Action, BoundGlobal, Claim, Definition, Fault, Function, FunctionId, GlobalPlace, Hazard,
    Operand, Span, Stop, Terminator, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::verify::signature::Pointers;

/// Library functions are read this deep, to find the user's closures that they call.
const LIBRARY_DEPTH: u32 = 1;

/// One obligation, however often it is met. A library's checks stand at the user's call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub span: Option<Span>,
    pub stop: Stop,
}

impl Site {
    /// Where the path goes wrong, if it does.
    pub fn of(path: &Path) -> Option<Self> {
        match &path.end {
            End::Stopped(stop @ (Stop::Abort(_) | Stop::Undefined(_))) => Some(Self {
                span: path.span.clone(),
                stop: stop.clone(),
            }),
            _ => None,
        }
    }
}

pub(crate) struct Sites<'s> {
    subject: Subject<'s>,
    pub pointers: Pointers,
    listing: RefCell<Listing>,
    failures: RefCell<FxHashMap<Site, Entry>>,
}

#[derive(Default)]
struct Listing {
    read: FxHashSet<FunctionId>,
    /// In the order in which they were met.
    sites: Vec<Site>,
    claims: FxHashMap<Site, Option<Arc<Claim>>>,
    /// The user's function that each place is in.
    owners: FxHashMap<Span, Rc<Function>>,
}

impl Listing {
    fn add(&mut self, site: Site, claim: Option<Arc<Claim>>) {
        if !self.claims.contains_key(&site) {
            self.claims.insert(site.clone(), claim);
            self.sites.push(site);
        }
    }

    /// Lists what the code spells out, before anything is folded away or found to be dead.
    fn read(&mut self, function: &Rc<Function>) {
        for block in &function.blocks {
            let stop = match &block.terminator {
                Terminator::Stop(stop) => Some((stop.clone(), None)),
                _ => None,
            };
            let own = (block.instructions.iter()).map(|one| (&one.span, check(&one.action)));
            for (span, check) in own.chain([(&block.span, stop)]) {
                let Some(span) = span else { continue };
                let owner = self.owners.entry(span.clone());
                owner.or_insert_with(|| function.clone());
                if let Some((stop, claim)) = check.filter(|(stop, _)| stop.is_spelled_out()) {
                    let span = Some(span.clone());
                    self.add(Site { span, stop }, claim);
                }
            }
        }
    }
}

/// The check that an action stands for. A whole variable is never out of bounds.
fn check(action: &Action) -> Option<(Stop, Option<Arc<Claim>>)> {
    match action {
        Action::Claim { claim, .. } => Some((claim.otherwise.clone(), Some(claim.clone()))),
        Action::Require { otherwise, .. } => Some((otherwise.clone(), None)),
        Action::Load { address, .. } | Action::Store { address, .. }
            if matches!(address, Operand::Register(_)) =>
        {
            Some((Stop::Undefined(Fault::OutOfBounds), None))
        }
        _ => None,
    }
}

impl<'s> Sites<'s> {
    pub(super) fn new(subject: Subject<'s>, pointers: Pointers) -> Self {
        let sites = Self {
            subject,
            pointers,
            listing: RefCell::default(),
            failures: RefCell::default(),
        };
        let entry = subject.program.find_function(&subject.side.call.entry);
        sites.read_from(entry);
        sites
    }

    /// Lists the obligations of these functions, and of those that they mention.
    pub fn read_from(&self, roots: impl IntoIterator<Item = FunctionId>) {
        let mut listing = self.listing.borrow_mut();
        let mut pending: VecDeque<_> = roots.into_iter().map(|id| (id, 0)).collect();
        while let Some((id, depth)) = pending.pop_front() {
            let is_new = listing.read.insert(id);
            let definition = is_new.then(|| self.subject.program.function(id));
            let Some(Ok(Definition::Body(function))) = definition else {
                continue;
            };
            if !function.is_library {
                listing.read(&function);
            }
            let depth = if function.is_library { depth + 1 } else { 0 };
            for operand in function.actions().flat_map(Action::operands) {
                if let (Operand::Function(callee), true) = (operand, depth <= LIBRARY_DEPTH + 1) {
                    pending.push_back((callee, depth));
                }
            }
        }
    }

    pub fn add(&self, site: &Site) {
        self.listing.borrow_mut().add(site.clone(), None);
    }

    pub fn all(&self) -> Vec<Site> {
        self.listing.borrow().sites.clone()
    }

    pub fn claim(&self, site: &Site) -> Option<Arc<Claim>> {
        self.listing.borrow().claims.get(site)?.clone()
    }

    /// The name and the place of the function that a place is in.
    pub fn owner(&self, span: Option<&Span>) -> (String, Option<Span>) {
        let (listing, side) = (self.listing.borrow(), self.subject.side);
        match span.and_then(|span| listing.owners.get(span)) {
            Some(function) if function.span != side.span => {
                (function.name.clone(), function.span.clone())
            }
            _ => (side.name.clone(), side.span.clone()),
        }
    }

    /// Whether the place is in generated code, which stands for the function as a whole.
    pub fn is_generated(&self, span: Option<&Span>) -> bool {
        span.is_none_or(|span| !self.listing.borrow().owners.contains_key(span))
    }

    pub fn heading(&self, site: &Site) -> Heading {
        let (hazard, description) = match (self.claim(site), &site.stop) {
            (Some(claim), _) => (claim.hazard, claim.description.clone()),
            (None, &Stop::Undefined(fault)) => (Hazard::from(fault), format!("no {fault}")),
            (None, Stop::Abort(how)) => (how.hazard, format!("never {how}")),
            (None, Stop::Unsupported(_)) => unreachable!("no site is made of it"),
        };
        Heading::new(ObligationKind::Own(hazard), site.span.clone(), description)
    }

    /// Whether the site is an operation that a check at the same place has made safe.
    pub fn is_guarded(&self, site: &Site) -> bool {
        let is_guard = |other: &Site| {
            other.span == site.span
                && matches!(other.stop, Stop::Abort(_))
                && self.heading(other).kind == self.heading(site).kind
        };
        matches!(site.stop, Stop::Undefined(_)) && self.listing.borrow().sites.iter().any(is_guard)
    }

    pub fn failure(&self, site: &Site) -> Option<Entry> {
        self.failures.borrow().get(site).cloned()
    }

    pub fn has_failed(&self, site: &Site) -> bool {
        self.failures.borrow().contains_key(site)
    }

    pub fn fail(&self, site: &Site, entry: Entry) {
        self.add(site);
        self.failures.borrow_mut().insert(site.clone(), entry);
    }
}

impl keq_claim::Audit for Sites<'_> {
    fn type_of_global(&self, symbol: &str) -> Option<&Type> {
        let is_it =
            |one: &&BoundGlobal| matches!(&one.place, GlobalPlace::Named(name) if name == symbol);
        Some(&self.subject.side.globals.iter().find(is_it)?.ty)
    }

    /// A run does not say which object
    /// it left, so that may be one whose extent is not known.
    fn is_news(&self, path: &Path) -> bool {
        Site::of(path).is_some_and(|site| match site.stop {
            Stop::Undefined(Fault::OutOfBounds) if self.pointers.has_open() => false,
            Stop::Undefined(Fault::Null) if self.pointers.excuse_for_null().is_some() => false,
            _ => !self.has_failed(&site),
        })
    }
}
