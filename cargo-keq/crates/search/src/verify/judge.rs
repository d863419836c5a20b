//! Asking of each path that goes wrong, or that was not followed, whether an input takes it.

use keq_claim::inputs::{Case, Harness};
use keq_claim::journal::{Entry, Query};
use keq_claim::pairing::{Question, Topic};
use keq_claim::{Both, ObligationOutcome, Role};
use keq_explore::{End, Path};
use keq_ir::{Fault, Stop};
use keq_solver::Answer;
use keq_terms::Term;

use crate::verify::Verifier;
use crate::verify::confirm::Trust;
use crate::verify::cover::{Audit, Gap};
use crate::verify::sites::Site;

/// While paths are cut off, the questions about the others get one in this many parts of the time.
const PARTS_WHILE_CUT_OFF: u32 = 12;
const PARTS_FOR_SHORTER_INPUT: u32 = 200;

/// A path that goes wrong, or that was not followed to its end.
struct Threat<'p> {
    path: &'p Path,
    site: Option<Site>,
    /// Why an input that takes it would be no fault of the function's.
    excuse: Option<String>,
}

impl Threat<'_> {
    fn is_like(&self, other: &Self) -> bool {
        (&self.site, &self.excuse) == (&other.site, &other.excuse)
    }
}

impl Verifier<'_, '_> {
    /// What follows from `paths`, which cover the case. Confirmed failures go to the sites.
    pub fn judge(&mut self, case: &Case, harness: &Harness, paths: &[Path], trust: Trust) -> Audit {
        let (context, sites, world) = (self.context, self.sites, &self.context.world);
        let (mut threats, mut questions) = (Vec::new(), Vec::new());
        for path in paths {
            let site = Site::of(path);
            if site.is_some() || matches!(path.end, End::CutOff(_) | End::Stopped(_)) {
                site.iter().for_each(|site| sites.add(site));
                let (excuse, assumed) = self.excuse(harness, path).unzip();
                let assertions = [path.condition].into_iter().chain(assumed).collect();
                let place = Both::twice(threats.len());
                questions.push(Question::new(place, Topic::Difference, assertions));
                threats.push(Threat { path, site, excuse });
            }
        }
        let threat = |question: &Question| &threats[question.paths.candidate];
        let is_cut_off = |question: &Question| matches!(threat(question).path.end, End::CutOff(_));
        let patience = world.share(PARTS_WHILE_CUT_OFF);
        while context
            .answer(&mut questions, is_cut_off, patience)
            .is_some()
        {}
        let budget = match questions
            .iter()
            .any(|one| is_cut_off(one) && !one.is_settled())
        {
            true => world.share(PARTS_WHILE_CUT_OFF),
            false => world.budget(),
        };

        let entry = |question: &Question, heading| {
            let query = Query::untaken(&question.assertions[1..], threat(question).path);
            Entry {
                case: case.description.clone(),
                ..Entry::new(heading, query, &question.answer, question.decider)
            }
        };
        // One model that shows nothing is enough to know that these paths verify nothing.
        let mut unconfirmed: Vec<(&Threat, String)> = Vec::new();
        loop {
            let is_wanted = |question: &Question| match &threat(question).site {
                Some(site) => {
                    let is_known = |(seen, _): &(&Threat, _)| seen.is_like(threat(question));
                    !sites.has_failed(site) && !unconfirmed.iter().any(is_known)
                }
                None => !is_cut_off(question),
            };
            let Some(index) = context.answer(&mut questions, is_wanted, budget) else {
                break;
            };
            // An earlier iteration needs a shorter input.
            let found = &threats[index];
            let is_earlier =
                |one: &Question| one.paths.candidate < index && threat(one).is_like(found);
            let soon = world.share(PARTS_FOR_SHORTER_INPUT).min(budget);
            let index = context
                .answer(&mut questions, is_earlier, soon)
                .unwrap_or(index);
            let question = &questions[index];
            let Threat { path, site, excuse } = threat(question);
            let Some(site) = site else { continue };
            let seen = excuse
                .clone()
                .map_or_else(|| self.confirm(harness, question, path, trust), Err);
            match seen {
                Ok(failure) => {
                    let mut entry = entry(question, sites.heading(site));
                    entry.outcome = ObligationOutcome::Failed(failure);
                    sites.fail(site, entry);
                }
                Err(why) => unconfirmed.push((threat(question), why)),
            }
        }

        let mut audit = Audit::default();
        for question in &questions {
            let Threat { path, site, excuse } = threat(question);
            let Some(site) = site else {
                let mut entry = entry(question, context.exclusion(Role::Candidate, path));
                if question.is_settled() {
                    audit
                        .support
                        .extend(context.journal.is_on().then_some(entry));
                } else {
                    entry.outcome = ObligationOutcome::Unknown(self.why_unfollowed(path));
                    let ahead = path.breach.as_ref().and_then(|breach| breach.ahead.clone());
                    audit.gaps.push(Gap { entry, ahead });
                }
                continue;
            };
            let mut entry = entry(question, sites.heading(site));
            let why = unconfirmed
                .iter()
                .find(|(seen, _)| seen.is_like(threat(question)));
            let own = audit.questions.entry(site.clone()).or_default();
            match (&question.answer, why) {
                (Answer::Satisfiable(_), Some((_, why))) => {
                    entry.outcome = ObligationOutcome::Unknown(why.clone());
                    audit.excused.extend(excuse.as_ref().map(|_| site.clone()));
                    own.insert(0, entry);
                }
                (Answer::Unknown(_), _) => {
                    let why = "the solver did not decide it in time; raise `--timeout`";
                    entry.outcome = ObligationOutcome::Unknown(why.into());
                    own.push(entry);
                }
                _ => own.push(entry),
            }
        }
        audit
    }

    /// Why the path may be no fault, if it leaves memory of unknown extent, and what is assumed of that.
    fn excuse(&self, harness: &Harness, path: &Path) -> Option<(String, Term)> {
        let (world, pointers) = (&self.context.world, &self.sites.pointers);
        let always = world.terms.truth(true);
        if matches!(path.end, End::Stopped(Stop::Undefined(Fault::Null))) {
            return Some((pointers.excuse_for_null()?, always));
        }
        let object = path.breach.as_ref()?.object?;
        let region = harness.region(object)?;
        let assumed = match pointers.has_element(region)? {
            true => world.terms.not(world.is_zero(region.count)),
            false => always,
        };
        let name = &region.name;
        let parameters = &self.context.sides.candidate.parameters;
        let remedy = match parameters.iter().any(|parameter| parameter.name == *name) {
            true => format!("pass `--len {name}=COUNT` or `--nul-terminated {name}`"),
            false => "verify a caller that sets it up".into(),
        };
        let why = format!("nothing says how much memory `{name}` points to; {remedy}");
        Some((why, assumed))
    }

    fn why_unfollowed(&self, path: &Path) -> String {
        match &path.end {
            End::Stopped(Stop::Unsupported(what)) => {
                format!("a path reaches {what}, which keq does not support")
            }
            _ => "a loop or recursion was neither followed to its end nor covered by induction; bound the inputs with `--requires`, or raise `--unwind` and `--timeout`".into(),
        }
    }
}
