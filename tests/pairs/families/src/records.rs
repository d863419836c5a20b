//! Loops that write structs which the sides lay out differently.

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Idle,
    Busy,
    Done,
}

#[derive(Clone, Copy)]
pub struct Task {
    pub state: State,
    pub id: u32,
    pub ttl: u16,
}

impl Task {
    fn age(&mut self, ticks: u16) -> usize {
        self.ttl = self.ttl.saturating_sub(ticks);
        if self.ttl == 0 {
            self.state = State::Done;
        }
        usize::from(self.ttl == 0)
    }
}

#[keq::equivalent_to("records.c")]
pub fn age(tasks: &mut [Task], ticks: u16) -> usize {
    tasks.iter_mut().map(|task| task.age(ticks)).sum()
}

#[keq::equivalent_to("records.c", "age")]
pub fn age_and_touch_a_late_neighbour(tasks: &mut [Task], ticks: u16) -> usize {
    let mut expired = 0;
    for at in 0..tasks.len() {
        expired += tasks[at].age(ticks);
        if at == 40 {
            tasks[at - 1].id ^= 1;
        }
    }
    expired
}

#[keq::equivalent_to("records.c")]
pub fn keep_busy(tasks: &mut [Task]) -> usize {
    let mut kept = 0;
    for at in 0..tasks.len() {
        if tasks[at].state == State::Busy {
            tasks[kept] = tasks[at];
            kept += 1;
        }
    }
    kept
}

/// No run is long enough to show it, so only the invariant stands in the way of a proof.
#[keq::equivalent_to("records.c", "age", timeout = 1)]
pub fn age_and_touch_the_last(tasks: &mut [Task], ticks: u16) -> usize {
    let mut expired = 0;
    for at in 0..tasks.len() {
        expired += tasks[at].age(ticks);
        if at == 1 << 30 {
            tasks[tasks.len() - 1].id = 0;
        }
    }
    expired
}
