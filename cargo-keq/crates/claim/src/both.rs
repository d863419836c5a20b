//! One thing for each side of a pair.

use std::ops::{Index, IndexMut};

use keq_explore::ProgramId;

use crate::Role;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Both<T> {
    pub reference: T,
    pub candidate: T,
}

impl Role {
    pub const BOTH: [Self; 2] = [Self::Reference, Self::Candidate];

    pub fn other(self) -> Self {
        match self {
            Self::Reference => Self::Candidate,
            Self::Candidate => Self::Reference,
        }
    }

    pub fn of(program: ProgramId) -> Self {
        Self::BOTH[program.0]
    }

    pub fn program(self) -> ProgramId {
        ProgramId(self as usize)
    }
}

impl<T> Both<T> {
    pub fn new(reference: T, candidate: T) -> Self {
        Self {
            reference,
            candidate,
        }
    }

    pub fn from_fn(mut make: impl FnMut(Role) -> T) -> Self {
        Self::new(make(Role::Reference), make(Role::Candidate))
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Role) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self::new(make(Role::Reference)?, make(Role::Candidate)?))
    }

    pub fn twice(value: T) -> Self
    where
        T: Clone,
    {
        Self::new(value.clone(), value)
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both::new(change(self.reference), change(self.candidate))
    }

    pub fn as_ref(&self) -> Both<&T> {
        Both::new(&self.reference, &self.candidate)
    }

    pub fn is_same(&self) -> bool
    where
        T: PartialEq,
    {
        self.reference == self.candidate
    }
}

impl<T> Index<Role> for Both<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        match role {
            Role::Reference => &self.reference,
            Role::Candidate => &self.candidate,
        }
    }
}

impl<T> IndexMut<Role> for Both<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        match role {
            Role::Reference => &mut self.reference,
            Role::Candidate => &mut self.candidate,
        }
    }
}
