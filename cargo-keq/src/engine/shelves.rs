//! What a worker has found of paired functions, so that each costs it only once.

use std::rc::Rc;

use keq_cache::Memo;
use keq_claim::{Options, Pair};
use keq_ir::Program;
use keq_search::{Callees, Settled, Shelf};

/// One for each two programs, with their pairs, and each set of options.
#[derive(Default)]
pub struct Shelves(Vec<Rc<Own>>);

pub struct Own {
    programs: [Rc<dyn Program>; 2],
    setting: String,
    memo: Memo<Callees, Rc<Settled>>,
}

impl Shelves {
    /// `paired` says which functions of the programs are paired.
    pub fn of(
        &mut self,
        programs: [&Rc<dyn Program>; 2],
        paired: Option<&std::path::Path>,
        options: &Options,
    ) -> Rc<Own> {
        let setting = format!("{paired:?} {:?}", keq_search::options_of_callees(options));
        let is_it = |it: &&Rc<Own>| {
            it.setting == setting
                && it
                    .programs
                    .iter()
                    .zip(programs)
                    .all(|(a, b)| Rc::ptr_eq(a, b))
        };
        if let Some(known) = self.0.iter().find(is_it) {
            return known.clone();
        }
        // A program that nothing else holds will not be opened again.
        self.0.retain(|own| {
            !own.memo.is_empty() && own.programs.iter().all(|it| Rc::strong_count(it) > 1)
        });
        let own = Rc::new(Own {
            programs: programs.map(Rc::clone),
            setting,
            memo: Memo::default(),
        });
        self.0.push(own.clone());
        own
    }
}

impl Shelf for Own {
    fn find(&self, pair: &Pair, callees: &Callees) -> Option<Rc<Settled>> {
        self.memo.find(pair, callees)
    }

    fn keep(
        &self,
        pair: &Pair,
        callees: &Callees,
        prove: &mut dyn FnMut(&Pair) -> Option<Rc<Settled>>,
    ) {
        self.memo.keep(pair, callees.clone(), prove);
    }
}
