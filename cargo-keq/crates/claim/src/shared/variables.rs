//! The mutable globals in the shared memory, where those of one name are one.

use std::collections::BTreeMap;

use keq_ir::{ERRNO, Global, Visibility};

use crate::{Both, Cause, Checked, Context, Role, obstacle};

/// For each plain name, the full name of each side's variable.
#[derive(Clone, Default)]
pub struct Variables {
    names: BTreeMap<String, [Option<String>; 2]>,
    /// One that other files can name on one side only.
    half_open: Option<String>,
}

impl Variables {
    /// Other code must find each of them on both sides, or on neither.
    pub fn check_beside(&self, calls: &keq_explore::Reliances) -> Checked {
        match &self.half_open {
            Some(name) if calls.calls_back || !calls.external.is_empty() => Err(obstacle(
                Cause::Unsupported,
                format!(
                    "the code that both sides call can name the global `{name}` on one side only"
                ),
                "export it on both sides, or on neither",
            )),
            _ => Ok(()),
        }
    }

    fn add(&mut self, name: &str, side: usize, full: &str) -> Checked {
        match self.names.entry(name.to_owned()).or_default()[side]
            .get_or_insert_with(|| full.to_owned())
        {
            known if known == full => Ok(()),
            known => Err(obstacle(
                Cause::Unsupported,
                format!(
                    "the globals `{known}` and `{full}` have one name, so it is not known which is the other side's"
                ),
                "give each global a name of its own, the same on both sides",
            )),
        }
    }

    /// With those of a proof that this one rests on.
    pub fn extend(&mut self, other: &Self) -> Checked {
        self.half_open = self.half_open.take().or(other.half_open.clone());
        for (name, both) in &other.names {
            for (side, full) in both.iter().enumerate() {
                full.iter()
                    .try_for_each(|full| self.add(name, side, full))?;
            }
        }
        Ok(())
    }
}

impl Context<'_> {
    /// Those that the paths so far have used, if each can be taken for its namesake.
    pub fn shared_variables(&self) -> Checked<Variables> {
        let (world, mut all) = (&self.world, Variables::default());
        // Their first values may lead to more.
        while let Some((name, ids)) =
            (world.shared_variables().into_iter()).find(|it| !all.names.contains_key(&it.0))
        {
            let globals = ids.map(|own| {
                Vec::from_iter(own.into_iter().filter_map(|id| world.definition_of(id)))
            });
            all.names.entry(name.clone()).or_default();
            if let (Some(reference), Some(candidate)) = (globals[0].first(), globals[1].first()) {
                self.require_no_rival(&name, Both::new(reference, candidate))?;
                self.require_one_variable(Both::new(reference, candidate))?;
                let is_named = |it: &Global| {
                    matches!(it.visibility, Visibility::Exported | Visibility::Imported)
                };
                if is_named(reference) != is_named(candidate) {
                    all.half_open = Some(name);
                }
            }
        }
        for (name, ids) in world.shared_variables() {
            for (side, own) in ids.iter().enumerate() {
                for global in own.iter().filter_map(|&id| world.definition_of(id)) {
                    all.add(&name, side, &global.name)?;
                }
            }
        }
        Ok(all)
    }

    /// Otherwise another pair could take one of the two for a third variable, and both be proven.
    fn require_no_rival(&self, plain: &str, globals: Both<&Global>) -> Checked {
        if globals.reference.name == ERRNO && globals.candidate.name == ERRNO {
            return Ok(());
        }
        let homes = globals.map(Global::home);
        let all = Both::from_fn(|role| self.world.program(role.program()).variables(plain));
        let is_alone = |role: &Role| all[*role] == [homes[*role].clone()];
        let is_alone_at_home =
            |role: &Role| all[*role].iter().filter(|it| **it == homes[*role]).count() == 1;
        if Role::BOTH.iter().all(is_alone)
            || homes.is_same() && Role::BOTH.iter().all(is_alone_at_home)
        {
            return Ok(());
        }
        let names = globals.map(|it| &it.name);
        Err(obstacle(
            Cause::Unsupported,
            format!(
                "another global may have the name of `{}` and `{}`, so it is not known whether these are one",
                names.reference, names.candidate
            ),
            "give each global a name of its own, the same on both sides, or keep both in a function, module or file of one name",
        ))
    }

    fn require_one_variable(&self, globals: Both<&Global>) -> Checked {
        let world = &self.world;
        let first = |role: Role| {
            let bytes = &globals[role].contents;
            let pointers = bytes.pointers.iter().map(|it| {
                (
                    it.at,
                    world.symbol_address(world.symbol(role.program(), it.target)),
                    it.offset,
                )
            });
            (&bytes.values, Vec::from_iter(pointers))
        };
        let has = |visibility| Role::BOTH.map(|it| globals[it].visibility == visibility);
        let (imported, exported) = (has(Visibility::Imported), has(Visibility::Exported));
        let is_imported = imported.contains(&true);
        let are_linked = (0..2).all(|it| imported[it] || exported[it]);
        let what = match () {
            () if is_imported && !are_linked => "are not one variable to the linker",
            () if is_imported || Both::from_fn(first).is_same() => return Ok(()),
            () if globals.map(|it| it.contents.values.len()).is_same() => {
                "start with different values"
            }
            () => "have different sizes",
        };
        let names = globals.map(|it| &it.name);
        Err(obstacle(
            Cause::Unsupported,
            format!(
                "the globals `{}` and `{}` {what}",
                names.reference, names.candidate
            ),
            "define them alike",
        ))
    }
}
