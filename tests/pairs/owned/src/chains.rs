//! Loops along a linked list. A near miss that differs only far from the head must not be proven.

pub struct Link {
    weight: i32,
    next: Option<Box<Link>>,
}

#[keq::represents("c/chains.c", "struct chain", drop = "chain_free")]
pub struct Chain {
    first: Option<Box<Link>>,
}

#[keq::represents("c/chains.c", "struct chain", drop = "chain_free_some")]
pub struct Leaky {
    first: Option<Box<Link>>,
}

impl Drop for Chain {
    fn drop(&mut self) {
        while let Some(mut link) = self.first.take() {
            self.first = link.next.take();
        }
    }
}

impl Drop for Leaky {
    fn drop(&mut self) {
        while let Some(mut link) = self.first.take() {
            self.first = link.next.take();
        }
    }
}

impl Chain {
    #[keq::equivalent_to("c/chains.c", "chain_count")]
    pub fn count(&self) -> usize {
        std::iter::successors(self.first.as_deref(), |it| it.next.as_deref()).count()
    }

    #[keq::equivalent_to("c/chains.c", "chain_count")]
    pub fn count_in_a_byte(&self) -> usize {
        let (mut count, mut rest) = (0_u8, &self.first);
        while let Some(link) = rest {
            (count, rest) = (count.wrapping_add(1), &link.next);
        }
        count.into()
    }

    #[keq::equivalent_to("c/chains.c", "chain_add_last")]
    pub fn add_last(&mut self, weight: i32) {
        let mut end = &mut self.first;
        while let Some(link) = end {
            end = &mut link.next;
        }
        *end = Some(Box::new(Link { weight, next: None }));
    }

    #[keq::equivalent_to("c/chains.c", "chain_invert")]
    pub fn invert(&mut self) {
        let mut rest = self.first.as_deref_mut();
        while let Some(link) = rest {
            link.weight = !link.weight;
            rest = link.next.as_deref_mut();
        }
    }

    #[keq::equivalent_to("c/chains.c", "chain_invert")]
    pub fn invert_but_the_twentieth(&mut self) {
        let (mut rest, mut index) = (self.first.as_deref_mut(), 0_u64);
        while let Some(link) = rest {
            if index != 19 {
                link.weight = !link.weight;
            }
            (rest, index) = (link.next.as_deref_mut(), index + 1);
        }
    }

    #[keq::equivalent_to("c/chains.c", "chain_turn")]
    pub fn turn(&mut self) {
        let mut rest = self.first.take();
        while let Some(mut link) = rest {
            rest = std::mem::replace(&mut link.next, self.first.take());
            self.first = Some(link);
        }
    }

    #[keq::equivalent_to("c/chains.c", "chain_drop_light")]
    pub fn drop_light(&mut self, least: i32) {
        let mut at = &mut self.first;
        loop {
            match at {
                None => return,
                Some(link) if link.weight < least => *at = link.next.take(),
                Some(link) => at = &mut link.next,
            }
        }
    }

    #[keq::equivalent_to("c/chains.c", "chain_drop_light")]
    pub fn drop_light_and_what_follows(&mut self, least: i32) {
        let mut at = &mut self.first;
        loop {
            match at {
                None => return,
                Some(link) if link.weight < least => *at = None,
                Some(link) => at = &mut link.next,
            }
        }
    }

    fn weights(&self) -> impl Iterator<Item = i32> + '_ {
        std::iter::successors(self.first.as_deref(), |it| it.next.as_deref()).map(|it| it.weight)
    }

    #[keq::equivalent_to("c/chains.c", "chain_rises")]
    pub fn rises(&self) -> bool {
        self.weights().is_sorted()
    }

    #[keq::equivalent_to("c/chains.c", "chain_rises")]
    pub fn rises_at_first(&self) -> bool {
        self.weights().take(12).is_sorted()
    }

    #[keq::equivalent_to("c/chains.c", "chain_squeeze")]
    pub fn squeeze(&mut self) {
        let mut rest = self.first.as_deref_mut();
        while let Some(link) = rest {
            while let Some(next) = link.next.take_if(|it| it.weight == link.weight) {
                link.next = next.next;
            }
            rest = link.next.as_deref_mut();
        }
    }

    #[keq::equivalent_to("c/chains.c", "chain_heaviest")]
    pub fn heaviest(&self) -> i32 {
        let mut best = None;
        for weight in self.weights() {
            if best.is_none_or(|it| weight > it) {
                best = Some(weight);
            }
        }
        best.unwrap_or(0)
    }

    #[keq::equivalent_to("c/chains.c", "chain_wipe_heaviest")]
    pub fn heaviest_without_wiping(&mut self) -> i32 {
        self.heaviest()
    }

    #[keq::equivalent_to("c/chains.c", "chain_first_plus_last")]
    pub fn first_plus_the_one_before_last(&self) -> i32 {
        let Some(first) = self.first.as_deref() else {
            return 0;
        };
        let (mut link, mut steps) = (first, 0_u64);
        while let Some(next) = link.next.as_deref() {
            if next.next.is_none() && steps > 9 {
                break;
            }
            (link, steps) = (next, steps + 1);
        }
        first.weight ^ link.weight
    }
}

pub struct Label {
    text: String,
    next: Option<Box<Label>>,
}

pub struct Labels {
    first: Option<Box<Label>>,
}

#[keq::equivalent_to("c/chains.c")]
pub fn labels_blank(all: &Labels) -> usize {
    let (mut count, mut rest) = (0_usize, &all.first);
    while let Some(label) = rest {
        count = count.wrapping_add(label.text.is_empty().into());
        rest = &label.next;
    }
    count
}

#[keq::equivalent_to("c/chains.c", "labels_blank")]
pub fn labels_short(all: &Labels) -> usize {
    let (mut count, mut rest) = (0_usize, &all.first);
    while let Some(label) = rest {
        count = count.wrapping_add((label.text.len() < 2).into());
        rest = &label.next;
    }
    count
}
