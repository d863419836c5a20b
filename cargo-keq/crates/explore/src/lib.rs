//! Runs one program on symbolic inputs, and yields its paths. It knows no language.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! # Why it is sound
//!
//! The conditions of the paths that [`explore`] returns exclude each other and together cover the
//! starting condition. A branch is dropped only when the solver shows that no input takes it; when
//! the solver does not know, the branch is followed. A path that reaches a limit or a construct that
//! we do not model is not dropped either: it is returned, with that as its [`End`]. So a path's
//! condition may be unsatisfiable, but no input is missing.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod access;
mod address;
mod audit;
mod branch;
mod call;
mod callback;
mod calls;
mod compute;
mod condition;
mod contents;
mod cycles;
mod device;
mod explorer;
mod external;
mod flow;
mod interner;
mod layer;
mod library;
mod lifetime;
mod liveness;
mod loops;
mod memory;
mod merge;
mod moving;
mod nan;
mod objects;
mod overseer;
mod path;
mod prepared;
mod printing;
mod quantified;
mod reach;
mod recovery;
pub mod sameness;
mod seals;
pub mod shared;
mod state;
mod step;
mod summary;
mod value;
mod visits;
mod world;

pub use address::{SharedOwners, Watch};
pub use audit::Breach;
pub use callback::{Convention, Counted, Passing};
pub use calls::{Argument, Call, Calls, Exit, Write};
pub use contents::Contents;
pub use device::{DeviceAccess, Devices};
pub use explorer::{Exhausted, Limits, explore};
pub use flow::Code;
pub use loops::LoopId;
pub use memory::{Memory, Object};
pub use objects::{Guess, ObjectId, Origin};
pub use overseer::{CallSite, Overseer, StandIn};
pub use path::{End, Path};
pub use printing::Read;
pub use quantified::Summarised;
pub use reach::{Loan, Written};
pub use recovery::Recovery;
pub use seals::Seal;
pub use state::{Location, State, Variable};
pub use summary::Summaries;
pub use value::{Provenance, Targets, Value};
pub use visits::Visits;
pub use world::{ProgramId, Reliances, Tenant, World};
