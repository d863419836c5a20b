//! What the paths of some inputs show, and how that adds up to each obligation's outcome.

use std::rc::Rc;

use keq_claim::journal::{Conclusion, Entry, Heading, Query};
use keq_claim::{Cause, Decider, Obligation, ObligationKind, ObligationOutcome, Refusal};
use keq_explain::{is_closed, obligations};
use keq_ir::{Hazard, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::verify::Verifier;
use crate::verify::sites::{Site, Sites};

/// What is known of a set of inputs.
pub(super) enum Cover {
    Paths(Audit),
    /// Each covers one part of the inputs.
    Cases(Vec<Cover>),
    /// Each covers all of them.
    Attempts(Vec<Cover>),
}

/// What one exploration or one induction shows.
#[derive(Default)]
pub(super) struct Audit {
    /// For each obligation, the paths that would break it.
    pub questions: FxHashMap<Site, Vec<Entry>>,
    pub gaps: Vec<Gap>,
    /// The obligations that no attempt can settle, since the signature says too little.
    pub excused: Vec<Site>,
    /// For a trace: what else it rests on.
    pub support: Vec<Entry>,
}

/// A path that some input may take, and that was not followed to its end.
pub(super) struct Gap {
    /// Its own obligation, which is unknown.
    pub entry: Entry,
    /// The places that it could still reach. `None` stands for anywhere.
    pub ahead: Option<Rc<FxHashSet<Span>>>,
}

impl Gap {
    pub fn is_loop(&self) -> bool {
        self.entry.heading.kind == ObligationKind::Loop
    }

    fn may_reach(&self, site: &Site) -> bool {
        let known = self.ahead.as_ref().zip(site.span.as_ref());
        known.is_none_or(|(ahead, span)| ahead.contains(span))
    }
}

impl Cover {
    /// No path was followed, for the reason that the verdict gives.
    pub fn blocked(verdict: &Refusal) -> Self {
        let (heading, why) = match verdict {
            Refusal::Inconclusive(obstacle) => {
                let span = obstacle.places.first().map(|(span, _)| span.clone());
                (Heading::of(obstacle.cause, span), obstacle.headline.clone())
            }
            Refusal::Error(error) => (
                Heading::of(Cause::Unsupported, None),
                error.headline.clone(),
            ),
        };
        let entry = Entry::unasked(heading, ObligationOutcome::Unknown(why), None);
        Self::Paths(Audit {
            gaps: vec![Gap { entry, ahead: None }],
            ..Audit::default()
        })
    }

    /// Of no input, and only there for a trace to show `support`.
    pub fn resting_on(support: Vec<Entry>) -> Self {
        Self::Paths(Audit {
            support,
            ..Audit::default()
        })
    }

    /// The audits that together show the obligation to hold, or an entry that says why not.
    fn clears(&self, site: &Site) -> Result<Vec<&Audit>, Box<Entry>> {
        match self {
            Self::Paths(audit) => {
                let mut own = audit.questions.get(site).into_iter().flatten();
                let open = own.find(|entry| entry.outcome != ObligationOutcome::Verified);
                let gap = audit.gaps.iter().find(|gap| gap.may_reach(site));
                let unasked = |gap: &Gap| Entry {
                    query: None,
                    ..gap.entry.clone()
                };
                let obstacle = open.cloned().or(gap.map(unasked));
                obstacle.map_or(Ok(vec![audit]), |entry| Err(Box::new(entry)))
            }
            Self::Cases(cases) => {
                let each = cases.iter().map(|case| case.clears(site));
                Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
            }
            Self::Attempts(attempts) => {
                // A model says more than a path that was cut off, and that more than lack of time.
                let each = attempts.iter().map(|attempt| attempt.clears(site));
                let best = each.min_by_key(|result| match result {
                    Ok(_) => 0,
                    Err(entry) if entry.query.is_some() && entry.decider.is_some() => 1,
                    Err(entry) if entry.query.is_some() || entry.decider.is_some() => 2,
                    Err(_) => 3,
                });
                best.expect("there is always a first attempt")
            }
        }
    }

    /// Those of the attempts that have the fewest.
    pub fn gaps(&self) -> Vec<&Gap> {
        match self {
            Self::Paths(audit) => audit.gaps.iter().collect(),
            Self::Cases(cases) => cases.iter().flat_map(Self::gaps).collect(),
            Self::Attempts(attempts) => {
                let each = attempts.iter().map(Self::gaps);
                each.min_by_key(|gaps| (gaps.iter().any(|gap| gap.is_loop()), !gaps.is_empty()))
                    .unwrap_or_default()
            }
        }
    }

    fn excuses(&self, site: &Site) -> bool {
        match self {
            Self::Paths(audit) => audit.excused.contains(site),
            Self::Cases(all) | Self::Attempts(all) => all.iter().any(|one| one.excuses(site)),
        }
    }

    /// Whether a loop or a recursion was left unfinished.
    pub fn is_cut_off(&self) -> bool {
        self.gaps().iter().any(|gap| gap.is_loop())
    }

    /// Whether nothing is left that another attempt could settle.
    pub fn is_complete(&self, sites: &Sites) -> bool {
        let is_settled =
            |site: &Site| sites.has_failed(site) || self.excuses(site) || self.clears(site).is_ok();
        !self.is_cut_off() && sites.all().iter().all(is_settled)
    }
}

impl Verifier<'_, '_> {
    /// Every obligation with its outcome, function by function in source order.
    pub fn obligations(&self, cover: &Cover) -> Vec<Obligation> {
        let (mut entries, mut used) = (Vec::new(), Vec::<&Audit>::new());
        for site in self.sites.all() {
            let own = match (self.sites.failure(&site), cover.clears(&site)) {
                (Some(entry), _) => vec![entry],
                (None, Err(entry)) => vec![*entry],
                (None, Ok(audits)) => {
                    let asked = audits.iter().filter_map(|one| one.questions.get(&site));
                    let asked = asked.flatten().cloned().collect();
                    for audit in audits.into_iter().filter(|one| !one.support.is_empty()) {
                        let is_new = !used.iter().any(|&seen| std::ptr::eq(seen, audit));
                        used.extend(is_new.then_some(audit));
                    }
                    asked
                }
            };
            entries.extend(self.as_listed(&site, own));
        }
        entries.extend(cover.gaps().into_iter().map(|gap| gap.entry.clone()));
        entries.extend(used.iter().flat_map(|audit| audit.support.clone()));
        for Heading { span, .. } in entries.iter_mut().map(|entry| &mut entry.heading) {
            if self.sites.is_generated(span.as_ref()) {
                span.clone_from(&self.context.sides.candidate.span);
            }
        }

        let mut obligations = obligations(self.context, "", &entries);
        let place = |span: &Option<Span>| span.clone().map(|at| (at.file, at.line, at.column));
        obligations.sort_by_cached_key(|obligation| {
            let (name, start) = self.sites.owner(obligation.span.as_ref());
            (place(&start), name, place(&obligation.span))
        });
        for obligation in &mut obligations {
            obligation.function = self.sites.owner(obligation.span.as_ref()).0;
        }
        obligations
    }

    /// The site's entries under its heading, and in the front end's words if it has any.
    fn as_listed(&self, site: &Site, mut entries: Vec<Entry>) -> Vec<Entry> {
        let (heading, claim) = (self.sites.heading(site), self.sites.claim(site));
        // These only repeat the check before them, or the rules by which a compiler makes code.
        let is_routine = match heading.kind {
            ObligationKind::Own(Hazard::Unreachable | Hazard::Validity) => {
                (entries.iter()).all(|entry| entry.decider < Some(Decider::Evaluation))
            }
            _ => self.sites.is_guarded(site) || self.sites.is_generated(site.span.as_ref()),
        };
        if is_routine && (entries.iter()).all(|entry| entry.outcome == ObligationOutcome::Verified)
        {
            return Vec::new();
        }
        if entries.is_empty() {
            let (outcome, decider) = (ObligationOutcome::Verified, Some(Decider::Exploration));
            entries.push(Entry::unasked(heading.clone(), outcome, decider));
        }
        for entry in &mut entries {
            entry.heading = heading.clone();
            if let Some(claim) = &claim {
                let is_constant = is_closed(&claim.goal) && claim.hypotheses.iter().all(is_closed);
                entry.decider = entry.decider.map(|decider| match is_constant {
                    true => Decider::Constants,
                    false => decider,
                });
                entry.query = Some(Query {
                    hypotheses: self.assumed.iter().copied().collect(),
                    goal: Conclusion::Stated(claim.clone()),
                });
            }
        }
        entries
    }
}
