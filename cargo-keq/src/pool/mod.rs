//! Proves pairs in worker processes, several at once.
//!
//! A solver may ignore its own limits, and an engine may crash, so neither runs in the process
//! that reports. Each thread here owns one [`Supervisor`], which owns one worker at a time.

mod clock;
mod protocol;
mod supervisor;
mod worker;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub use clock::Clock;
pub use supervisor::{Supervisor, blame_machine};
pub use worker::serve;

/// Runs `work` on each item, on up to `threads` threads with a `state` each, and hands the results
/// to `deliver` in the items' order. If that fails, no further item is begun. They are begun in the
/// `order` of their indices.
pub fn run_in_order<'a, Item: Sync, State, Answer: Send, Error>(
    items: &'a [Item],
    order: &[usize],
    threads: usize,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Answer + Sync,
    mut deliver: impl FnMut(&'a Item, Answer) -> Result<(), Error>,
) -> Result<(), Error> {
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, answers) = mpsc::channel();
        for _ in 0..threads.min(items.len()) {
            let (sender, next, state, work) = (sender.clone(), &next, &state, &work);
            scope.spawn(move || {
                let mut state = state();
                while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                    if sender
                        .send((index, work(&mut state, &items[index])))
                        .is_err()
                    {
                        break;
                    }
                }
            });
        }
        drop(sender);

        let mut early = BTreeMap::new();
        let mut delivered = 0;
        for (index, answer) in answers {
            early.insert(index, answer);
            while let Some(answer) = early.remove(&delivered) {
                deliver(&items[delivered], answer)?;
                delivered += 1;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::run_in_order;

    #[test]
    fn answers_come_in_order_although_the_first_is_ready_last() {
        let last_begun = Barrier::new(2);
        let work = |(): &mut (), &item: &u32| {
            if item == 1 || item == 4 {
                last_begun.wait();
            }
            item * 10
        };
        let mut seen = Vec::new();
        let deliver = |&item: &u32, answer| {
            seen.push((item, answer));
            Ok::<(), ()>(())
        };
        run_in_order(&[1, 2, 3, 4], &[0, 1, 2, 3], 2, || (), work, deliver).unwrap();
        assert_eq!(seen, [(1, 10), (2, 20), (3, 30), (4, 40)]);
    }

    #[test]
    fn items_are_begun_in_the_given_order() {
        let turn = |turns: &mut u32, _: &char| {
            *turns += 1;
            *turns
        };
        let mut seen = Vec::new();
        let deliver = |&item: &char, turn| {
            seen.push((item, turn));
            Ok::<(), ()>(())
        };
        run_in_order(&['a', 'b', 'c'], &[2, 0, 1], 1, || 0, turn, deliver).unwrap();
        assert_eq!(seen, [('a', 2), ('b', 3), ('c', 1)]);
    }
}
