//! Loops that write enums, in a type whose invariant is about every element.

#[keq::represents("c/slab.c", "struct cell", tag = "state")]
pub enum Cell {
    #[keq(tag = "VACANT")]
    Vacant {
        #[keq(c = "u.next", none = "END")]
        next: Option<u32>,
    },
    #[keq(tag = "TAKEN", c = "u.age")]
    Taken(u64),
}

#[keq::represents("c/slab.c", "struct slab", invariant = self.is_sound())]
pub struct Slab {
    #[keq(len = "len", cap = "cap")]
    cells: Vec<Cell>,
    #[keq(none = "END")]
    vacant: Option<u32>,
}

impl Slab {
    pub fn is_sound(&self) -> bool {
        let is_inside = |link: Option<u32>| link.is_none_or(|it| (it as usize) < self.cells.len());
        is_inside(self.vacant)
            && self.cells.iter().all(|cell| match *cell {
                Cell::Vacant { next } => is_inside(next),
                Cell::Taken(_) => true,
            })
    }

    /// `link` gives the cell's successor, from its index, the first vacant one and the length.
    fn sweep_by(&mut self, oldest: u64, link: impl Fn(u32, Option<u32>, u32) -> Option<u32>) {
        let length = self.cells.len() as u32;
        for index in 0..length {
            let cell = &mut self.cells[index as usize];
            if matches!(*cell, Cell::Taken(age) if age > oldest) {
                let next = link(index, self.vacant.replace(index), length);
                *cell = Cell::Vacant { next };
            }
        }
    }

    #[keq::equivalent_to("c/slab.c", "slab_sweep")]
    pub fn sweep(&mut self, oldest: u64) {
        self.sweep_by(oldest, |_, first, _| first);
    }

    #[keq::equivalent_to("c/slab.c", "slab_sweep", timeout = 1)]
    pub fn sweep_without_late_links(&mut self, oldest: u64) {
        self.sweep_by(oldest, |index, first, _| first.filter(|_| index != 70_001));
    }

    /// Both sides break the invariant alike.
    #[keq::equivalent_to("c/slab.c", "slab_sweep_far", timeout = 1)]
    pub fn sweep_far(&mut self, oldest: u64) {
        let link = |index, first, length| if index < 5000 { first } else { Some(length) };
        self.sweep_by(oldest, link);
    }

    #[keq::equivalent_to("c/slab.c", "slab_youngest")]
    pub fn youngest(&self) -> u64 {
        let age = |cell: &Cell| match *cell {
            Cell::Taken(age) => Some(age),
            Cell::Vacant { .. } => None,
        };
        self.cells.iter().filter_map(age).min().unwrap_or(0)
    }

    #[keq::equivalent_to("c/slab.c", "slab_state_at", timeout = 1)]
    pub fn state_at(&self, index: u32) -> u32 {
        matches!(self.cells[index as usize], Cell::Taken(_)).into()
    }
}
