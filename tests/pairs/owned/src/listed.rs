//! Loops over a linked list of C's, against a `Vec`.

#[keq::represents("c/listed.c", "struct jobs", drop = "jobs_free")]
pub struct Jobs {
    #[keq(c = "head", next = "next", item = "id")]
    ids: Vec<i32>,
}

#[keq::represents("c/listed.c", "struct jobs", drop = "jobs_free_most")]
pub struct Leaky {
    #[keq(c = "head", next = "next", item = "id")]
    pub ids: Vec<i32>,
}

fn mix(hash: u32, id: &i32) -> u32 {
    hash.wrapping_mul(31).wrapping_add(*id as u32)
}

impl Jobs {
    #[keq::equivalent_to("c/listed.c", "jobs_count")]
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    #[keq::equivalent_to("c/listed.c", "jobs_count")]
    pub fn count_up_to_20(&self) -> usize {
        self.ids.len().min(20)
    }

    #[keq::equivalent_to("c/listed.c", "jobs_count_and_wipe")]
    pub fn count_without_wiping(&mut self) -> usize {
        self.ids.len()
    }

    #[keq::equivalent_to("c/listed.c", "jobs_hash")]
    pub fn hash(&self) -> u32 {
        self.ids.iter().fold(0, mix)
    }

    #[keq::equivalent_to("c/listed.c", "jobs_hash")]
    pub fn hash_of_20(&self) -> u32 {
        self.ids.iter().take(20).fold(0, mix)
    }

    #[keq::equivalent_to("c/listed.c", "jobs_append")]
    pub fn append(&mut self, id: i32) {
        self.ids.push(id);
    }

    #[keq::equivalent_to("c/listed.c", "jobs_cancel")]
    pub fn cancel(&mut self, id: i32) -> bool {
        let index = self.ids.iter().position(|&it| it == id);
        index.map(|index| self.ids.remove(index)).is_some()
    }

    #[keq::equivalent_to("c/listed.c", "jobs_cancel", timeout = 4)]
    pub fn cancel_by_a_swap_if_long(&mut self, id: i32) -> bool {
        let index = self.ids.iter().position(|&it| it == id);
        let remove = if self.ids.len() > 12 { Vec::swap_remove } else { Vec::remove };
        index.map(|index| remove(&mut self.ids, index)).is_some()
    }
}

#[keq::represents("c/listed.c", "struct trail", drop = "trail_free")]
pub struct Trail {
    #[keq(c = "first", next = "on", prev = "back", item = "height", last = "last")]
    heights: Vec<i32>,
}

impl Trail {
    #[keq::equivalent_to("c/listed.c", "trail_last_above")]
    pub fn last_above(&self, least: i32) -> i32 {
        self.heights.iter().copied().rfind(|&it| it > least).unwrap_or(least)
    }
}

#[keq::represents("c/listed.c", "struct jobs")]
pub struct Wide {
    #[keq(c = "head", next = "next", item = "id")]
    ids: Vec<i64>,
}

/// Only the first ids are known to fit in C's.
#[keq::equivalent_to("c/listed.c", "jobs_count", requires = all.ids.iter().take(3).all(|&it| it == 0))]
pub fn count_wide(all: &Wide) -> usize {
    all.ids.len()
}
