//! How a message names an option: as the attribute has it, or as a flag of `compare` and `verify`.

use serde::{Deserialize, Serialize};

/// Where the user writes a pair's options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spelling {
    /// In `#[keq::equivalent_to]`.
    #[default]
    Attribute,
    /// On the command line.
    Flags,
}

/// Each option, in backticks, as a message mentions it.
#[expect(missing_docs, reason = "each field is the option of its name")]
pub struct Words {
    pub requires: &'static str,
    pub c_requires: &'static str,
    pub common_domain: &'static str,
    pub c_args: &'static str,
    pub returns: &'static str,
    pub ignore_result: &'static str,
    pub len: &'static str,
    pub nul_terminated: &'static str,
    pub globals: &'static str,
    pub c_flags: &'static str,
    pub c_ub: &'static str,
    pub exclude_ub: &'static str,
    pub unwind: &'static str,
    pub hint: &'static str,
    /// All the ways to set it.
    pub timeout: &'static str,
}

const ATTRIBUTE: Words = Words {
    requires: "`requires`",
    c_requires: "`c_requires`",
    common_domain: "`domain = \"common\"`",
    c_args: "`c_args`",
    returns: "`returns`",
    ignore_result: "`returns = ignore`",
    len: "`len`",
    nul_terminated: "`nul_terminated`",
    globals: "`globals(…)`",
    c_flags: "`c_flags`",
    c_ub: "`c_ub`",
    exclude_ub: "`c_ub = \"exclude\"`",
    unwind: "`unwind`",
    hint: "`hint = \"…\"`",
    timeout: "`--timeout`, or with `timeout` in the attribute",
};

const FLAGS: Words = Words {
    requires: "`--requires`",
    c_requires: "`--c-requires`",
    common_domain: "`--domain common`",
    c_args: "`--c-args`",
    returns: "`--returns`",
    ignore_result: "`--returns ignore`",
    len: "`--len`",
    nul_terminated: "`--nul-terminated`",
    globals: "`--globals`",
    c_flags: "`--c-flags`",
    c_ub: "`--c-ub`",
    exclude_ub: "`--c-ub exclude`",
    unwind: "`--unwind`",
    hint: "`--hint`",
    timeout: "`--timeout`",
};

impl Spelling {
    /// The options' names.
    pub fn words(self) -> &'static Words {
        self.either(&ATTRIBUTE, &FLAGS)
    }

    fn either<T>(self, attribute: T, flag: T) -> T {
        match self {
            Self::Attribute => attribute,
            Self::Flags => flag,
        }
    }

    /// `requires` with this condition.
    pub fn requiring(self, condition: &str) -> String {
        self.either(
            format!("`requires = {condition}`"),
            format!("`--requires '{condition}'`"),
        )
    }

    /// `disjoint` with these names.
    pub fn disjoint(self, names: &str) -> String {
        self.either(
            format!("`disjoint({names})`"),
            format!("`--disjoint '{names}'`"),
        )
    }

    /// `ignores` with this effect.
    pub fn ignoring(self, effect: &str) -> String {
        self.either(
            format!("`ignores({effect})`"),
            format!("`--ignores {effect}`"),
        )
    }

    /// `c_args` with these arguments.
    pub fn passing(self, arguments: &str) -> String {
        self.either(
            format!("`c_args = ({arguments})`"),
            format!("`--c-args '{arguments}'`"),
        )
    }

    /// `c_flags` with this flag.
    pub fn c_flag(self, flag: &str) -> String {
        self.either(
            format!("`c_flags = [{flag:?}]`"),
            format!("`--c-flags '{flag}'`"),
        )
    }

    /// The two ways to say how far this pointer reaches.
    pub fn reach(self, name: &str) -> String {
        self.either(
            format!("`len({name} = …)` or `nul_terminated({name})`"),
            format!("`--len {name}=…` or `--nul-terminated {name}`"),
        )
    }
}
