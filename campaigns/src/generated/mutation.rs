//! Changing one thing in a program.

use fastrand::Rng;

use super::program::{
    COMPARISONS, Expression, Int, OPERATORS, Operator, Program, Statement, Test, one_of,
};

impl Program {
    /// The program with one operator, constant, bound, type or statement changed.
    pub fn mutant(&self, random: &mut Rng) -> Self {
        let mut mutant = self.clone();
        let mut sites = Vec::new();
        let (last, others) = mutant.statements.split_last_mut().expect("it returns");
        for statement in others {
            match random.u8(..8) {
                0 => sites.push(Site::Statement(statement)),
                _ => statement.sites(&mut sites),
            }
        }
        last.sites(&mut sites);
        sites
            .swap_remove(random.usize(..sites.len()))
            .change(random);
        mutant
    }
}

/// Something that a mutant can change.
enum Site<'p> {
    Statement(&'p mut Statement),
    Operator(&'p mut Operator),
    Comparison(&'p mut &'static str),
    Constant(&'p mut i64),
    Entry(&'p mut [u8; 16]),
    Type(&'p mut Int),
}

impl Site<'_> {
    fn change(self, random: &mut Rng) {
        fn another<T: Copy + PartialEq>(own: &mut T, all: &[T], random: &mut Rng) {
            *own = one_of(
                &Vec::from_iter(all.iter().copied().filter(|it| it != own)),
                random,
            );
        }
        match self {
            Self::Statement(statement) => *statement = Statement::Nothing,
            Self::Operator(operator) => another(operator, &OPERATORS, random),
            Self::Comparison(comparison) => another(comparison, &COMPARISONS, random),
            Self::Constant(value) => *value = value.wrapping_add(one_of(&[-1, 1], random)),
            Self::Entry(table) => table[random.usize(..16)] ^= 1 << random.u32(..8),
            Self::Type(ty) if random.bool() => ty.is_signed ^= true,
            Self::Type(ty) => another(&mut ty.bits, &[8, 16, 32, 64], random),
        }
    }
}

impl Statement {
    fn sites<'p>(&'p mut self, sites: &mut Vec<Site<'p>>) {
        match self {
            Self::Assign(_, value) | Self::Return(value) => value.sites(sites),
            Self::If(test, then) => {
                test.sites(sites);
                then.sites(sites);
            }
            Self::Repeat(count, body) => {
                count.sites(sites);
                body.sites(sites);
            }
            Self::Nothing => {}
        }
    }
}

impl Test {
    fn sites<'p>(&'p mut self, sites: &mut Vec<Site<'p>>) {
        sites.extend([
            Site::Comparison(&mut self.comparison),
            Site::Type(&mut self.ty),
        ]);
        self.operands.iter_mut().for_each(|it| it.sites(sites));
    }
}

impl Expression {
    fn sites<'p>(&'p mut self, sites: &mut Vec<Site<'p>>) {
        match self {
            Self::Variable(_) => {}
            Self::Constant(value) => sites.push(Site::Constant(value)),
            Self::Cast(ty, operand) | Self::CountOnes(ty, operand) => {
                sites.push(Site::Type(ty));
                operand.sites(sites);
            }
            Self::Binary(operator, ty, operands) => {
                sites.extend([Site::Operator(operator), Site::Type(ty)]);
                operands.iter_mut().for_each(|it| it.sites(sites));
            }
            Self::Select(test, operands) => {
                test.sites(sites);
                operands.iter_mut().for_each(|it| it.sites(sites));
            }
            Self::Table(table, index) => {
                sites.push(Site::Entry(table));
                index.sites(sites);
            }
        }
    }
}
