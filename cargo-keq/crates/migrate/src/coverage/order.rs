//! The order in which to port functions.

use petgraph::visit::IntoNeighbors;

use crate::inventory::{Graph, graph, reach};

/// The functions, each after all that it uses but for those that use it in turn. A file's functions
/// stay together as far as that allows. `files` numbers each function's file, from 0.
pub fn leaves_first(uses: &Graph, files: &[usize]) -> Vec<usize> {
    let mut between_files = vec![Vec::new(); files.iter().max().map_or(0, |last| last + 1)];
    for (own, &file) in files.iter().enumerate() {
        between_files[file].extend(uses.neighbors(own).map(|other| files[other]));
    }
    let reaches = |it: &Graph| Vec::from_iter(it.node_indices().map(|node| reach(it, node)));
    let (of_function, of_file) = (reaches(uses), reaches(&graph(between_files)));
    // A user reaches more than what it uses does, unless they are on a cycle.
    let mut waiting = Vec::from_iter(0..files.len());
    waiting.sort_by_key(|&it| (of_file[files[it]].len(), files[it], of_function[it].len()));

    let (mut order, mut is_done) = (Vec::new(), vec![false; files.len()]);
    while !waiting.is_empty() {
        waiting.retain(|&own| {
            let mut needed = of_function[own].iter();
            is_done[own] = needed.all(|&it| is_done[it] || of_function[it].contains(&own));
            order.extend(is_done[own].then_some(own));
            !is_done[own]
        });
    }
    order
}

#[test]
fn callees_come_first_even_across_files_that_call_each_other() {
    let order = |uses: &[&[usize]], files| {
        leaves_first(&graph(uses.iter().map(|it| it.to_vec()).collect()), files)
    };
    assert_eq!(order(&[&[1], &[3], &[], &[]], &[0, 0, 0, 1]), [3, 2, 1, 0]);
    assert_eq!(order(&[&[2], &[], &[1]], &[0, 0, 1]), [1, 2, 0]);
    assert_eq!(order(&[&[1], &[2], &[1, 3], &[]], &[0; 4]), [3, 1, 2, 0]);
}
