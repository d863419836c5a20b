//! An invariant in the names of the source.

use keq_claim::Role;
use keq_claim::invariant::{Buffer, Fold, Slot};
use keq_explore::Provenance;
use keq_terms::{Reading, Term};

use crate::induction::learner::Learner;

const LONGEST_FACT: usize = 120;
const MOST_BOUNDS_SHOWN: usize = 8;

impl Learner<'_, '_> {
    /// `c` or `rust`; where the languages are the same, `reference` or `candidate`.
    pub(super) fn prefix(&self, role: Role) -> String {
        self.context
            .title(role)
            .trim_start_matches("the ")
            .to_lowercase()
    }

    /// `c.i`, if the source has a name for it.
    pub(super) fn source_name(&self, slot: Slot) -> Option<String> {
        let world = self.world();
        match slot {
            Slot::Variable(role, index) => {
                let name = self
                    .entry
                    .state(role)?
                    .variables(world)
                    .swap_remove(index)
                    .name?;
                Some(format!("{}.{}", self.prefix(role), name.replace('+', ".")))
            }
            Slot::Cell {
                role,
                object,
                offset,
                size,
            } => {
                let is_whole = self
                    .entry
                    .object(world, role, object)
                    .is_some_and(|own| world.as_word(own.size) == Some(size));
                let index = if is_whole {
                    String::new()
                } else {
                    format!("[{}]", offset / size)
                };
                Some(format!(
                    "{}.{}{index}",
                    self.prefix(role),
                    world.name(object)
                ))
            }
            Slot::Size(role, id) => Some(format!("size({}.{})", self.prefix(role), world.name(id))),
            Slot::Life(role, id) => Some(format!("live({}.{})", self.prefix(role), world.name(id))),
        }
    }

    /// A readable variable for each of the invariant's own.
    fn names(&self, counter: &str) -> Vec<(Term, Term)> {
        let (world, terms) = (self.world(), self.world().terms);
        let named = |variable: Term, name: String| {
            (
                variable,
                terms.variable(&name, terms.width(variable), Reading::Unsigned),
            )
        };
        let mut names = vec![named(self.scope.counter, counter.into())];
        for (index, changing) in self.changing.iter().enumerate() {
            let name = self
                .source_name(changing.slot)
                .unwrap_or_else(|| format!("temporary{index}"));
            let name = match changing.first.provenance {
                Provenance::Object(id) => format!("offset({name} in {})", world.name(id)),
                _ => name,
            };
            names.push(named(changing.variable, name));
        }
        for probe in &self.probes {
            let offset = terms.display(terms.substitute(&[probe.offset], &names)[0], LONGEST_FACT);
            names.push(named(
                probe.variable,
                format!("{} at byte ({offset})", world.name(probe.object)),
            ));
        }
        names
    }

    /// The loops' places, and what was proven of them. `None` if they never came round.
    pub(super) fn in_words(&self, outer: &[Self]) -> Option<(String, String)> {
        let (world, terms) = (self.world(), self.world().terms);
        let moving = || self.moving();
        let place = |role| {
            let span = self.entry.state(role)?.span()?;
            Some(format!("{}:{}", span.file.rsplit('/').next()?, span.line))
        };
        let heads: Vec<_> = moving()
            .map(|role| {
                format!(
                    "{} at {}",
                    self.context.title(role),
                    place(role).unwrap_or("an unknown line".into())
                )
            })
            .collect();
        let ratio = moving()
            .map(|role| self.plan.ratio[role].to_string())
            .collect::<Vec<_>>()
            .join(":");
        let mut alignment = if heads.len() == 1 {
            "alone".to_owned()
        } else {
            format!("aligned {ratio}")
        };
        for role in moving().filter(|&role| self.plan.peeled[role] > 0) {
            alignment += &format!(
                ", after {} of {} alone",
                self.plan.peeled[role],
                self.context.title(role)
            );
        }
        let mut names = self.names("k");
        for (depth, learner) in outer.iter().enumerate() {
            names.extend(learner.names(&format!("k{}", depth + 1)));
        }
        self.context.journal.alias(&names);
        let show = |term| terms.display(terms.substitute(&[term], &names)[0], LONGEST_FACT);
        let mut facts: Vec<_> = self
            .definitions()
            .into_iter()
            .map(|(variable, term)| format!("{} == {}", show(variable), show(term)))
            .collect();
        facts.extend(self.buffers.iter().filter_map(|buffer| match buffer {
            Buffer::Related(it) => {
                let name = world.name(it.ids[moving().last()?]);
                let whole = self
                    .entry
                    .object(world, Role::Candidate, it.ids.candidate)?
                    .size;
                Some(match it.length == whole {
                    true => format!("`{name}` is the same on both sides"),
                    false => format!(
                        "{} bytes of `{name}` from {} are as on the other side",
                        show(it.length),
                        show(it.start)
                    ),
                })
            }
            Buffer::Records(it) => {
                let name = world.name(it.ids.candidate);
                Some(format!("`{name}` has the same fields on both sides"))
            }
            Buffer::Choice(it) => {
                let name = world.name(it.ids.candidate);
                Some(format!("an enum in `{name}` is the same on both sides"))
            }
            Buffer::Initialised(..) | Buffer::Forgotten { .. } => None,
        }));
        let types = self.types.iter().flatten();
        facts.extend(types.map(|it| format!("`{}`", it.expression.text)));
        facts.extend(self.folds.iter().filter_map(|fold| {
            let named = |is_cursor: bool| {
                let slots = fold.slots().into_iter().filter(|it| it.1 == is_cursor);
                let names = Vec::from_iter(slots.filter_map(|it| self.source_name(it.0)));
                (!names.is_empty()).then(|| names.join("`, `"))
            };
            let place = named(true).map(|it| format!(", and `{it}` are at one place in them"));
            let roots = named(false)?;
            let what = match fold {
                Fold::Structure(_) => "related structures",
                Fold::Sublist(_) => "nodes of the input",
            };
            Some(format!(
                "`{roots}` lead to {what}{}",
                place.unwrap_or_default()
            ))
        }));
        let mut bounds: Vec<_> = self.invariant().facts.into_iter().map(show).collect();
        bounds.sort_by_key(String::len);
        bounds.dedup();
        let hidden = bounds.len().saturating_sub(MOST_BOUNDS_SHOWN);
        facts.extend(
            bounds
                .into_iter()
                .take(MOST_BOUNDS_SHOWN)
                .chain((hidden > 0).then(|| format!("and {hidden} more bounds"))),
        );
        (self.rounds > 0).then(|| {
            (
                heads.join(" and "),
                format!("{alignment}; after k rounds: {}", facts.join("; ")),
            )
        })
    }
}
