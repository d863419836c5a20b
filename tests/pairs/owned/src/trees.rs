//! Recursion over a tree, and loops down one.

type Branch = Option<Box<Fork>>;

pub struct Fork {
    low: Branch,
    high: Branch,
    key: i32,
}

#[keq::represents("c/trees.c", "struct index", drop = "index_free")]
pub struct Index {
    top: Branch,
}

#[keq::represents("c/trees.c", "struct index", drop = "index_free_low")]
pub struct Leaky {
    pub top: Branch,
}

fn leaf(key: i32) -> Branch {
    Some(Box::new(Fork { low: None, high: None, key }))
}

impl Index {
    #[keq::equivalent_to("c/trees.c", "index_size")]
    pub fn size(&self) -> usize {
        fn size(branch: &Branch) -> usize {
            branch.as_ref().map_or(0, |it| 1 + size(&it.low) + size(&it.high))
        }
        size(&self.top)
    }

    #[keq::equivalent_to("c/trees.c", "index_size")]
    pub fn size_up_to_thirty(&self) -> usize {
        fn size(branch: &Branch) -> usize {
            branch.as_ref().map_or(0, |it| (1 + size(&it.low) + size(&it.high)).min(30))
        }
        size(&self.top)
    }

    #[keq::equivalent_to("c/trees.c", "index_put")]
    pub fn put_in_place(&mut self, key: i32) {
        fn put(branch: &mut Branch, key: i32) {
            match branch {
                None => *branch = leaf(key),
                Some(fork) if key < fork.key => put(&mut fork.low, key),
                Some(fork) if key > fork.key => put(&mut fork.high, key),
                Some(_) => {}
            }
        }
        put(&mut self.top, key);
    }

    #[keq::equivalent_to("c/trees.c", "index_put")]
    pub fn put_by_value(&mut self, key: i32) {
        fn put(branch: Branch, key: i32) -> Branch {
            let Some(mut fork) = branch else {
                return leaf(key);
            };
            if key < fork.key {
                fork.low = put(fork.low.take(), key);
            } else if key > fork.key {
                fork.high = put(fork.high.take(), key);
            }
            Some(fork)
        }
        self.top = put(self.top.take(), key);
    }

    #[keq::equivalent_to("c/trees.c", "index_put")]
    pub fn put_twice(&mut self, key: i32) {
        fn put(branch: &mut Branch, key: i32) {
            match branch {
                None => *branch = leaf(key),
                Some(fork) if key < fork.key => put(&mut fork.low, key),
                Some(fork) => put(&mut fork.high, key),
            }
        }
        put(&mut self.top, key);
    }

    #[keq::equivalent_to("c/trees.c", "index_mirror")]
    pub fn mirror(&mut self) {
        fn mirror(branch: &mut Branch) {
            if let Some(fork) = branch {
                std::mem::swap(&mut fork.low, &mut fork.high);
                mirror(&mut fork.low);
                mirror(&mut fork.high);
            }
        }
        mirror(&mut self.top);
    }

    #[keq::equivalent_to("c/trees.c", "index_mirror")]
    pub fn mirror_one_half(&mut self) {
        fn mirror(branch: &mut Branch) {
            if let Some(fork) = branch {
                std::mem::swap(&mut fork.low, &mut fork.high);
                mirror(&mut fork.low);
            }
        }
        mirror(&mut self.top);
    }

    #[keq::equivalent_to("c/trees.c", "index_floor")]
    pub fn floor(&self, key: i32) -> i32 {
        let (mut branch, mut best) = (&self.top, None);
        while let Some(fork) = branch {
            branch = if fork.key > key { &fork.low } else { &best.insert(&**fork).high };
        }
        best.map_or(key, |it| it.key)
    }

    #[keq::equivalent_to("c/trees.c", "index_floor", timeout = 4)]
    pub fn floor_near_the_top(&self, key: i32) -> i32 {
        let (mut branch, mut best, mut depth) = (&self.top, None, 0_u64);
        while let Some(fork) = branch {
            if fork.key <= key && depth < 12 {
                best = Some(fork.key);
            }
            (branch, depth) = (if fork.key > key { &fork.low } else { &fork.high }, depth + 1);
        }
        best.unwrap_or(key)
    }

    #[keq::equivalent_to("c/trees.c", "index_each")]
    pub fn each(&self, visit: &mut dyn FnMut(i32)) {
        fn each(branch: &Branch, visit: &mut dyn FnMut(i32)) {
            if let Some(fork) = branch {
                each(&fork.low, visit);
                visit(fork.key);
                each(&fork.high, visit);
            }
        }
        each(&self.top, visit);
    }

    #[keq::equivalent_to("c/trees.c", "index_each")]
    pub fn each_by_reference(&self, mut visit: impl FnMut(i32)) {
        fn each(branch: &Branch, visit: &mut impl FnMut(i32)) {
            if let Some(fork) = branch {
                each(&fork.low, visit);
                visit(fork.key);
                each(&fork.high, visit);
            }
        }
        each(&self.top, &mut visit);
    }

    /// Only below the top are the halves visited in the wrong order.
    #[keq::equivalent_to("c/trees.c", "index_each")]
    pub fn each_turned_below(&self, visit: &mut dyn FnMut(i32)) {
        fn each(branch: &Branch, visit: &mut dyn FnMut(i32)) {
            if let Some(fork) = branch {
                each(&fork.high, visit);
                visit(fork.key);
                each(&fork.low, visit);
            }
        }
        if let Some(top) = &self.top {
            each(&top.low, visit);
            visit(top.key);
            each(&top.high, visit);
        }
    }

    #[keq::equivalent_to("c/trees.c", "index_has")]
    pub fn has_by_a_closure(&self, key: i32) -> bool {
        fn has(branch: &Branch, key: i32) -> bool {
            branch.as_ref().is_some_and(|it| it.key == key || has(if key < it.key { &it.low } else { &it.high }, key))
        }
        has(&self.top, key)
    }

    #[keq::equivalent_to("c/trees.c", "index_list")]
    pub fn list(&self, all: &mut Vec<i32>) {
        fn list(branch: &Branch, all: &mut Vec<i32>) {
            if let Some(fork) = branch {
                list(&fork.low, all);
                all.push(fork.key);
                list(&fork.high, all);
            }
        }
        list(&self.top, all);
    }

    #[keq::equivalent_to("c/trees.c", "index_list")]
    pub fn list_up_to_40(&self, all: &mut Vec<i32>) {
        fn list(branch: &Branch, all: &mut Vec<i32>) {
            if let Some(fork) = branch {
                list(&fork.low, all);
                if all.len() < 40 {
                    all.push(fork.key);
                }
                list(&fork.high, all);
            }
        }
        list(&self.top, all);
    }

    #[keq::equivalent_to("c/trees.c", "index_tally")]
    pub fn tally(&self) -> u32 {
        fn tally(branch: &Branch, sum: &mut u32) {
            if let Some(fork) = branch {
                *sum = sum.wrapping_mul(3).wrapping_add(fork.key as u32);
                tally(&fork.low, sum);
                tally(&fork.high, sum);
            }
        }
        let mut sum = 0;
        tally(&self.top, &mut sum);
        sum
    }

    #[keq::equivalent_to("c/trees.c", "index_finds")]
    pub fn finds(&self, key: i32) -> bool {
        self.has(key)
    }

    #[keq::equivalent_to("c/trees.c", "index_has")]
    pub fn has(&self, key: i32) -> bool {
        let mut branch = &self.top;
        while let Some(fork) = branch {
            if key == fork.key {
                return true;
            }
            branch = if key < fork.key { &fork.low } else { &fork.high };
        }
        false
    }

    #[keq::equivalent_to("c/trees.c", "index_has", timeout = 15)]
    pub fn has_near_the_top(&self, key: i32) -> bool {
        let (mut branch, mut depth) = (&self.top, 0_u64);
        while let Some(fork) = branch {
            if key == fork.key {
                return depth < 12;
            }
            (branch, depth) = (if key < fork.key { &fork.low } else { &fork.high }, depth + 1);
        }
        false
    }
}

pub struct Topic {
    pub title: String,
    pub child: Option<Box<Topic>>,
    pub sibling: Option<Box<Topic>>,
}

/// An empty title has no block to free.
#[keq::represents("c/trees.c", "struct outline", drop = "outline_free")]
pub struct Outline {
    pub first: Option<Box<Topic>>,
}
