//! What an exploration yields.

use std::rc::Rc;

use keq_ir::{Span, Stop};
use keq_terms::Term;

use crate::{Breach, Calls, LoopId, Memory, Recovery, State};

/// The inputs that take one way through a program, or several merged ways.
#[derive(Clone)]
pub struct Path {
    /// When it is taken.
    pub condition: Term,
    /// The part of the condition that tells it from the others, for people to read.
    pub distinction: Term,
    /// The part that it came by last.
    pub trigger: Term,
    /// Its calls to external functions.
    pub calls: Calls,
    /// How it ends.
    pub end: End,
    /// Where it ends, in the user's code.
    pub span: Option<Span>,
    /// Why it ends, if the explorer ended it before it returned.
    pub breach: Option<Breach>,
    /// If it aborts: the [`cleanups`](keq_ir::Function::cleanups) of the calls that it is in.
    pub cleanups: Vec<keq_ir::Operand>,
    /// The function at whose call it ends, if that is because what stands in for it does not cover the call.
    pub uncovered: Option<Rc<str>>,
    /// Whether it stands for several ways.
    pub is_merged: bool,
    /// One bit, where it is taken: it has gone on after a fault. Of the iterations that an
    /// invariant stands for, nothing is remembered.
    pub has_recovered: Term,
    /// Where the paths of its exploration may have done so.
    pub recoveries: Rc<Vec<Recovery>>,
}

/// How a [`Path`] ends.
#[derive(Clone)]
pub enum End {
    /// The entry returned, and left this memory.
    Returned(Memory),
    /// It stopped.
    Stopped(Stop),
    /// It came back to a state that it had been in, so it never ends.
    Diverges,
    /// It was not followed further into this loop, or, without one, into a recursion.
    CutOff(Option<LoopId>),
    /// It reached the head of one of [`Limits::cuts`](crate::Limits::cuts).
    AtCut(Box<State>),
}
