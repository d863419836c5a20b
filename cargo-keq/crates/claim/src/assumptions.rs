//! What a verdict takes for granted.

use keq_ir::{Effect, Mutability, Reach};

use crate::Role;
use crate::context::Context;
use crate::inputs::{Harness, Region, Text};

const IS_EXPRESSIBLE: &str = "is a length that both sides can express";

const APART_FROM_GLOBALS: &str = "no pointer among the inputs leads into a mutable global";

impl Context<'_> {
    /// What the user's options say. With `only_expressions`, just those that compute something.
    fn stated_assumptions(&self, only_expressions: bool) -> Vec<String> {
        let (options, candidate) = (self.options, self.sides.candidate);
        let mut all = Vec::new();
        for (role, option) in [
            (Role::Candidate, "requires"),
            (Role::Reference, "c_requires"),
        ] {
            all.extend(
                self.sides[role]
                    .precondition
                    .iter()
                    .map(|test| format!("only inputs that meet `{option}`: {}", test.text)),
            );
        }
        for (name, most) in &options.longest {
            all.push(format!("`{name}` has at most {most} elements"));
        }
        for group in options.disjoint.iter().filter(|_| !only_expressions) {
            all.push(match &group[..] {
                [only] => format!("nothing else leads to the memory of `{only}`"),
                _ => format!("{} do not overlap", joined(group)),
            });
        }
        if options.common_domain && !only_expressions {
            all.push("only values that both sides' types hold".into());
        }
        if options.excludes_undefined() && !only_expressions {
            all.push(format!(
                "only inputs on which {} is defined",
                self.title(Role::Reference)
            ));
        }
        if let (Some(arguments), false) = (&candidate.forwarded_arguments, self.is_alone()) {
            let texts: Vec<_> = arguments
                .iter()
                .map(|argument| argument.text.as_str())
                .collect();
            all.push(format!(
                "{} is called with ({})",
                self.title(Role::Reference),
                texts.join(", ")
            ));
        }
        let ignored = options.ignores.iter().filter(|_| !only_expressions);
        all.extend(ignored.map(|effect| match effect {
            Effect::Errno => "`errno` is not compared".to_owned(),
            Effect::ExitStatus => "the exit status is not compared".to_owned(),
            Effect::Stdout | Effect::Stderr => format!("{effect} is not compared"),
        }));
        if options.ignore_result && !only_expressions && !self.is_alone() {
            all.push("the result is not compared".into());
        }
        all.extend(
            candidate
                .result_map
                .iter()
                .map(|map| format!("the result is compared after `returns`: {}", map.text)),
        );
        for parameter in &candidate.parameters {
            let elements = match &parameter.reach {
                Some(Reach::Elements(count)) => format!("`{}` elements", count.text),
                Some(Reach::Fixed(1)) => "one element".to_owned(),
                Some(Reach::Fixed(count)) => format!("{count} elements"),
                Some(Reach::NulTerminated) | None => continue,
            };
            all.push(format!("`{}` points to {elements}", parameter.name));
        }
        all.extend(self.binding.counters(self.sides.reference));
        let globals = self.sides.reference.globals.iter().zip(&candidate.globals);
        for (reference, candidate) in globals.filter(|_| !only_expressions) {
            all.push(match (&reference.name, &candidate.name) {
                (one, other) if one == other => {
                    format!("the global `{one}` is equal on both sides before the call")
                }
                (one, other) => {
                    format!("the globals `{one}` and `{other}` are equal before the call")
                }
            });
        }
        all
    }

    /// The assumptions whose meaning a [`Statement`](keq_explain::Statement) holds. Baselines store the
    /// others by their wording, which must therefore stay.
    pub fn assumptions_about_inputs(&self, harness: &Harness) -> Vec<String> {
        let apart = vec![APART_FROM_GLOBALS.to_owned()];
        [
            self.stated_assumptions(true),
            self.memory_assumptions(harness),
            apart,
        ]
        .concat()
    }

    pub fn assumptions(&self, harness: Option<&Harness>) -> Vec<String> {
        let (world, mut all) = (&self.world, self.stated_assumptions(false));
        all.extend(
            harness
                .into_iter()
                .flat_map(|it| self.memory_assumptions(it)),
        );
        all.retain(|text| !(self.is_alone() && text.ends_with(IS_EXPRESSIBLE)));
        let mut globals = world.mutable_globals();
        globals.retain(|(_, global, _)| global.mutability == Mutability::Mutable);
        let is_apart = |it: &Region| world.watch_of(it.object).is_none_or(|it| it.is_frozen);
        if !globals.is_empty() && harness.is_some_and(|it| it.regions.iter().any(is_apart)) {
            all.push(APART_FROM_GLOBALS.into());
        }
        for (id, global, _) in globals {
            if !harness.is_some_and(|harness| harness.binds(id)) {
                all.push(format!(
                    "the global `{}` is one more input, and may hold anything",
                    global.name
                ));
            }
        }
        let reliances = world.reliances();
        let pure = reliances.uninterpreted.iter().filter(|_| !self.is_alone());
        all.extend(pure.map(|name| format!("`{name}` is the same function on both sides")));
        all.extend(reliances.external.iter().map(|name| match self.is_alone() {
            true => format!("calls to `{name}` return, with any value, and touch only the memory that they are passed"),
            false => format!("matching calls to `{name}` do the same on both sides"),
        }));
        if reliances.allocates {
            all.push("allocation succeeds".into());
        }
        if reliances.computes_floats {
            all.push("floats round to nearest, and the sign and payload of a computed NaN are not observed".into());
        }
        all.dedup();
        all
    }

    fn memory_assumptions(&self, harness: &Harness) -> Vec<String> {
        let mut all = Vec::from_iter(self.placement(&harness.regions));
        for region in &harness.regions {
            let name = &region.name;
            all.extend(region.text.map(|text| match text {
                Text::NulTerminated => format!("`{name}` ends in its only NUL"),
                Text::Utf8 {
                    is_terminated: true,
                } => format!(
                    "`{name}` is valid UTF-8 without NUL, and is passed with a NUL after it"
                ),
                Text::Utf8 {
                    is_terminated: false,
                } => format!("`{name}` is valid UTF-8"),
            }));
            all.extend(
                region
                    .length
                    .iter()
                    .map(|length| format!("`{}` {IS_EXPRESSIBLE}", length.name)),
            );
        }
        all
    }

    /// What holds of the memory behind every pointer, if there is one.
    fn placement(&self, regions: &[Region]) -> Option<String> {
        let is_among = |indices: &[usize], region: &Region| {
            (indices.iter())
                .any(|&index| self.sides.candidate.parameters[index].name == region.name)
        };
        let (raw, nullable) = (self.raw_pointers(), self.nullable_pointers());
        let quoted = |region: &Region| format!("`{}`", region.name);
        let all = Vec::from_iter(regions.iter().map(quoted));
        let optional = regions
            .iter()
            .filter(|one| one.is_optional || is_among(&nullable, one));
        let optional = Vec::from_iter(optional.map(quoted));
        let disjoint = match (all.len(), raw.len()) {
            (0, _) => return None,
            (1, _) => "",
            (_, 0 | 1) => "disjoint, ",
            (count, shared) if count == shared => "",
            _ => "disjoint except between raw pointers, ",
        };
        let rest = match optional.len() {
            0 => ", aligned and not null".to_owned(),
            count if count == all.len() => " and aligned, unless it is null".to_owned(),
            _ => format!(
                ", aligned and, except for {}, not null",
                optional.join(", ")
            ),
        };
        Some(format!(
            "the memory behind {} is {disjoint}initialised{rest}",
            all.join(", ")
        ))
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
