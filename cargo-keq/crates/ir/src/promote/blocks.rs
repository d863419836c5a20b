//! Removes empty and unreachable blocks, and joins blocks that always run one after the other.

use super::rename::keep_marked;
use crate::{Block, BlockId, Function, Terminator};

/// The blocks that remain keep their order.
pub fn tidy(function: &mut Function) {
    let blocks = &mut function.blocks;
    let destinations = destinations(blocks);
    for block in blocks.iter_mut() {
        block.terminator.retarget(|target| destinations[target.0]);
    }
    let entrances = count_entrances(blocks);
    let mut remains: Vec<bool> = entrances.iter().map(|&count| count > 0).collect();
    // Joining only onto the first block of a chain moves each instruction once.
    for (block, &count) in blocks.iter().zip(&entrances) {
        match block.terminator {
            Terminator::Jump(next) if count > 0 && entrances[next.0] == 1 => {
                remains[next.0] = false;
            }
            _ => {}
        }
    }
    for first in (0..blocks.len()).filter(|&id| remains[id]) {
        while let Terminator::Jump(next) = blocks[first].terminator
            && entrances[next.0] == 1
        {
            let mut instructions = std::mem::take(&mut blocks[next.0].instructions);
            blocks[first].instructions.append(&mut instructions);
            blocks[first].terminator = blocks[next.0].terminator.clone();
            blocks[first].span = blocks[next.0].span.clone();
        }
    }
    let renumbered = keep_marked(blocks, &remains);
    for block in blocks {
        (block.terminator).retarget(|target| BlockId(renumbered[target.0]));
    }
}

/// For each block, where a jump to it ends up after passing through empty blocks.
fn destinations(blocks: &[Block]) -> Vec<BlockId> {
    let mut found: Vec<Option<BlockId>> = vec![None; blocks.len()];
    for start in 0..blocks.len() {
        let (mut at, mut passed) = (BlockId(start), Vec::new());
        // A block stands for itself until the walk ends, so a circle of empty blocks ends it too.
        while found[at.0].is_none() {
            found[at.0] = Some(at);
            passed.push(at);
            match blocks[at.0].terminator {
                Terminator::Jump(next) if blocks[at.0].instructions.is_empty() => at = next,
                _ => break,
            }
        }
        let destination = found[at.0];
        for block in passed {
            found[block.0] = destination;
        }
    }
    found.into_iter().flatten().collect()
}

/// For each block, the number of reachable edges into it. The function's start is one.
fn count_entrances(blocks: &[Block]) -> Vec<usize> {
    let mut entrances = vec![0; blocks.len()];
    let mut edges = vec![BlockId(0)];
    while let Some(block) = edges.pop() {
        entrances[block.0] += 1;
        if entrances[block.0] == 1 {
            edges.extend(blocks[block.0].terminator.successors());
        }
    }
    entrances
}
