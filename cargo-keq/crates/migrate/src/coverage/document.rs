//! What `cargo keq coverage` prints, for programs and for people.

use std::path::Path;

use keq_report::document::Type;
use keq_report::human::{self, BAD, FAINT, GOOD, UNSURE};
use keq_report::text::{counted, printable};
use serde::Serialize;

/// How each C function stands.
#[derive(Serialize)]
pub struct Coverage {
    schema: u32,
    workspace_root: String,
    #[serde(flatten)]
    pub(super) tally: Tally,
    /// In the order of the plan.
    functions: Vec<Function>,
    files: Vec<File>,
    unreadable: Vec<Unreadable>,
    /// Those with `represents`.
    pub types: Vec<Type>,
}

/// How a function stands. Among its pairs, each state outranks those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Replaced,
    Unpaired,
    Bounded,
    Proven,
    Undecided,
    Failing,
}

#[derive(Clone, Copy, Serialize)]
pub struct Tally {
    /// Without the replaced.
    pub total: usize,
    pub proven: usize,
    /// Those of the proven that have no pair, and that a caller's proof runs through.
    indirect: usize,
    bounded: usize,
    failing: usize,
    undecided: usize,
    unpaired: usize,
    replaced: usize,
    /// Rounded down to a tenth, so that only all is 100.
    pub percent: f64,
}

#[derive(Serialize)]
struct File {
    file: String,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize)]
pub struct Place {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub status: State,
}

#[derive(Serialize)]
pub struct Function {
    #[serde(flatten)]
    pub place: Place,
    pub signature: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<String>,
    pub pairs: Vec<Pairing>,
    /// The proofs of other functions that run through it.
    pub through: Vec<Pairing>,
    pub uses: Vec<Place>,
}

#[derive(Serialize)]
pub struct Pairing {
    #[serde(skip)]
    pub state: State,
    pub name: String,
    pub package: String,
    pub verdict: &'static str,
    pub reason: Option<String>,
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct Unreadable {
    pub file: String,
    pub message: String,
}

impl Tally {
    fn of<'a>(functions: impl Iterator<Item = &'a Function> + Clone) -> Self {
        let count = |state| (functions.clone().filter(|it| it.place.status == state)).count();
        let (replaced, proven) = (count(State::Replaced), count(State::Proven));
        let total = functions.clone().count() - replaced;
        Self {
            total,
            proven,
            indirect: (functions.clone())
                .filter(|it| it.place.status == State::Proven && it.pairs.is_empty())
                .count(),
            bounded: count(State::Bounded),
            failing: count(State::Failing),
            undecided: count(State::Undecided),
            unpaired: count(State::Unpaired),
            replaced,
            percent: (proven * 1000 / total.max(1)) as f64 / 10.0,
        }
    }
}

impl Coverage {
    /// Whether some C file could not be read.
    pub fn is_partial(&self) -> bool {
        !self.unreadable.is_empty()
    }

    pub(super) fn new(root: &Path, functions: Vec<Function>, unreadable: Vec<Unreadable>) -> Self {
        let mut files: Vec<File> = Vec::new();
        for file in functions.iter().map(|it| &it.place.file) {
            if files.iter().all(|known| known.file != *file) {
                files.push(File {
                    file: file.clone(),
                    tally: Tally::of(functions.iter().filter(|it| it.place.file == *file)),
                });
            }
        }
        Self {
            schema: 1,
            workspace_root: root.to_string_lossy().into(),
            tally: Tally::of(functions.iter()),
            functions,
            files,
            unreadable,
            types: Vec::new(),
        }
    }

    /// As text for people.
    pub fn human(&self, without_proven: bool) -> String {
        let mut lines = Vec::new();
        let mut unmet = Vec::from_iter(&self.files);
        for section in self.functions.chunk_by(|a, b| a.place.file == b.place.file) {
            let file = &section[0].place.file;
            let at = unmet.iter().position(|it| it.file == *file);
            let standing = match at.map(|at| unmet.remove(at).tally) {
                Some(Tally { proven, total, .. }) => format!("{proven} of {total} proven"),
                None => "continued".to_owned(),
            };
            lines.push(format!("{}: {standing}", printable(file)));
            let names = section.iter().map(|it| it.place.name.chars().count());
            let width = names.max().unwrap_or_default();
            let is_shown = |it: &&Function| !without_proven || it.place.status != State::Proven;
            lines.extend(section.iter().filter(is_shown).map(|it| it.line(width)));
            lines.push(String::new());
        }
        let types = self
            .types
            .iter()
            .filter(|it| !(without_proven && it.closed));
        let types = Vec::from_iter(types.flat_map(human::closure));
        lines.extend((!types.is_empty()).then(|| types.join("\n") + "\n"));
        let tally = self.tally;
        let some = |count, words| match count {
            0 => String::new(),
            _ => format!(", {count} {words}"),
        };
        let mut summary = format!(
            "{}: {} proven ({}%{}){}, {} failing, {} undecided, {} unpaired",
            counted(tally.total, "C function"),
            tally.proven,
            tally.percent,
            some(tally.indirect, "through a caller"),
            some(tally.bounded, "bounded"),
            tally.failing,
            tally.undecided,
            tally.unpaired
        );
        if tally.replaced > 0 {
            summary += &format!("; {} more replaced", tally.replaced);
        }
        if !self.unreadable.is_empty() {
            summary += &format!("; {} not read", counted(self.unreadable.len(), "file"));
        }
        lines.push(summary);
        lines.join("\n")
    }
}

impl Function {
    fn line(&self, width: usize) -> String {
        let (style, state) = match self.place.status {
            State::Replaced => (FAINT, "replaced"),
            State::Unpaired => (FAINT, "unpaired"),
            State::Bounded => (GOOD, "bounded"),
            State::Proven => (GOOD, "proven"),
            State::Undecided => (UNSURE, "undecided"),
            State::Failing => (BAD, "failing"),
        };
        let pairs = self.pairs.iter().map(|pair| match pair.state {
            State::Proven | State::Bounded => pair.name.clone(),
            _ => format!(
                "{} ({})",
                pair.name,
                pair.reason.as_deref().unwrap_or(pair.verdict)
            ),
        });
        let open = self
            .uses
            .iter()
            .filter(|it| !matches!(it.status, State::Proven | State::Bounded | State::Replaced));
        let open = Vec::from_iter(open.map(|it| it.name.as_str()));
        let remark = match self.place.status {
            State::Replaced => format!("by {}", self.replaced_by.as_deref().unwrap_or_default()),
            State::Unpaired if open.is_empty() => "ready".to_owned(),
            State::Unpaired => format!("needs {}", open.join(", ")),
            _ if self.pairs.is_empty() => {
                let callers = Vec::from_iter(self.through.iter().map(|it| it.name.as_str()));
                format!("through {}", callers.join(", "))
            }
            _ => format!("by {}", Vec::from_iter(pairs).join(", ")),
        };
        let rest = printable(&format!("{:width$}  {remark}", self.place.name));
        format!("  {style}{state:9}{style:#}  {rest}")
    }
}
