//! Completing a simulation: which arrivals go together, and in which order their nodes are settled.

use keq_claim::invariant::Position;
use keq_claim::{Checked, Role};
use keq_explore::Location;
use keq_kernel::{Arrival, Node, Simulation};
use keq_terms::Term;

use super::head::Head;

/// One side runs on alone at most so many times in a row.
const MOST_ADVANCES: u32 = 4;
/// A head gets at most so many nodes before it starts over.
const MOST_NODES: u32 = 16;

/// Two loops, and what says where each goes on.
type Place = [(Location, Vec<Option<u128>>); 2];

struct Site {
    place: Place,
    head: Head,
    /// Each with the node that it comes from, and whether it has been closed.
    incoming: Vec<(Arrival, Option<Node>, bool)>,
    /// Where the first of them came from, whose terms its node has.
    source: Option<Node>,
    node: Option<Node>,
    nodes: u32,
}

struct Graph<'g, 's, 'w> {
    simulation: &'g mut Simulation<'s, 'w>,
    sites: Vec<Site>,
    is_thorough: bool,
}

/// Justifies every arrival, or says why one could not be. If it `is_thorough`, invariants have bounds too.
pub(super) fn complete(simulation: &mut Simulation, is_thorough: bool) -> Checked {
    let first = simulation.first().to_vec();
    let mut graph = Graph {
        simulation,
        sites: Vec::new(),
        is_thorough,
    };
    graph.route_all(first, None, 0)?;
    let mut last = None;
    loop {
        let is_open = |&index: &usize| graph.sites[index].incoming.iter().any(|it| !it.2);
        let earliest = || {
            (0..graph.sites.len())
                .filter(is_open)
                .min_by_key(|&it| &graph.sites[it].place)
        };
        let Some(index) = last.filter(is_open).or_else(earliest) else {
            return Ok(());
        };
        graph.settle(index)?;
        last = Some(index);
    }
}

impl Graph<'_, '_, '_> {
    fn position(&self, arrival: Arrival) -> &Position {
        &self.simulation.meeting(arrival).position
    }

    fn place(&self, arrival: Arrival) -> Option<Place> {
        let world = &self.simulation.judge().context.world;
        let [reference, candidate] = Role::BOTH.map(|role| {
            let state = self.position(arrival).state(role)?;
            let labels = state.labels(world).into_iter();
            Some((
                state.location(),
                labels
                    .map(|it| world.terms.as_constant(it.1.bits))
                    .collect(),
            ))
        });
        Some([reference?, candidate?])
    }

    fn route_all(
        &mut self,
        mut arrivals: Vec<Arrival>,
        source: Option<Node>,
        advances: u32,
    ) -> Checked {
        arrivals
            .sort_by_cached_key(|&it| self.place(it).map_or((true, None), |it| (false, Some(it))));
        (arrivals.into_iter()).try_for_each(|it| self.route(it, source, advances))
    }

    /// Takes the arrival to its site, with one side running on alone if it is behind.
    fn route(&mut self, arrival: Arrival, source: Option<Node>, advances: u32) -> Checked {
        let (judge, position) = (self.simulation.judge(), self.position(arrival));
        let mut why = judge.out_of_step(self.simulation.meeting(arrival));
        let memory = |role| -> Option<[Term; 2]> {
            let shared = position.state(role)?.memory.shared.as_ref()?;
            Some([shared.contents, shared.epoch])
        };
        let behind = match Role::BOTH.map(memory) {
            [Some(reference), Some(candidate)] if candidate < reference => Role::Candidate,
            [None, _] => Role::Candidate,
            _ => Role::Reference,
        };
        if let Some(place) = self.place(arrival) {
            if let Some(later) = self.leave_early(arrival, &place) {
                return self.route_all(later, source, advances + 1);
            }
            let mut published = Vec::new();
            match (self.simulation).level(arrival, &[], |role, id, address| {
                published.push((address, role, id))
            }) {
                Ok(level) => {
                    let site = self.site(place);
                    site.head.note_published(published);
                    site.incoming.push((level, source, false));
                    return Ok(());
                }
                Err(unlevel) => why = unlevel,
            }
        }
        if advances >= MOST_ADVANCES {
            return Err(why);
        }
        let later = self.simulation.advance(arrival, behind);
        later
            .and_then(|all| self.route_all(all, source, advances + 1))
            .map_err(|_| why)
    }

    /// One side may test at the head of its loop what the other has tested before it left.
    fn leave_early(&mut self, arrival: Arrival, place: &Place) -> Option<Vec<Arrival>> {
        if self.sites.iter().any(|it| it.place == *place) {
            return None;
        }
        let has_partner = |at: usize| self.sites.iter().any(|it| it.place[at] == place[at]);
        for (at, role) in Vec::from_iter(
            Role::BOTH
                .into_iter()
                .enumerate()
                .filter(|it| has_partner(it.0)),
        ) {
            let later = self
                .simulation
                .advance(arrival, role)
                .unwrap_or(vec![arrival]);
            let stays = |&it: &Arrival| {
                (self.position(it).state(role)).is_some_and(|it| it.location() == place[at].0)
            };
            let memory = |it| Some(self.position(it).memory(role)?.shared.as_ref()?.contents);
            let is_level = |&it: &Arrival| {
                let other = self
                    .position(it)
                    .memory(role.other())
                    .and_then(|it| it.shared.as_ref());
                other.map(|it| it.contents) == memory(it)
            };
            if !later.iter().any(stays) && later.iter().all(is_level) {
                return Some(later);
            }
        }
        None
    }

    fn site(&mut self, place: Place) -> &mut Site {
        let index = self
            .sites
            .iter()
            .position(|it| it.place == place)
            .unwrap_or_else(|| {
                let head = Head::new(self.is_thorough);
                self.sites.push(Site {
                    place,
                    head,
                    incoming: Vec::new(),
                    source: None,
                    node: None,
                    nodes: 0,
                });
                self.sites.len() - 1
            });
        &mut self.sites[index]
    }

    /// Closes all that has come to the site, at a more general node if need be.
    fn settle(&mut self, index: usize) -> Checked {
        let (site, simulation) = (&mut self.sites[index], &mut *self.simulation);
        let open = Vec::from_iter(site.incoming.iter().filter(|it| !it.2).copied());
        let unrelated = |it: &Simulation| it.judge().unrelated(it.meeting(open[0].0));
        if site.node.is_none() {
            site.source = open[0].1;
        }
        let is_weaker = site.head.learn(simulation, open.iter().map(|it| it.0))?;
        let (old, is_new) = (site.node, is_weaker || site.node.is_none());
        if is_new {
            site.nodes += 1;
            let node = site
                .head
                .open(simulation)
                .filter(|_| site.nodes <= MOST_NODES);
            site.node = Some(node.ok_or_else(|| unrelated(simulation))?);
            site.incoming.iter_mut().for_each(|it| it.2 = false);
            old.into_iter().for_each(|old| self.retire(old, index));
        }
        let (site, simulation) = (&mut self.sites[index], &mut *self.simulation);
        let node = site.node.expect("it has just been given one");
        for (arrival, _, is_closed) in site.incoming.iter_mut().filter(|it| !it.2) {
            simulation.close(site.head.exposed(*arrival), node)?;
            *is_closed = true;
        }
        if is_new {
            let arrivals = simulation
                .explore(node)
                .ok_or_else(|| unrelated(simulation))??;
            self.route_all(arrivals, Some(node), 0)?;
        }
        Ok(())
    }

    /// Forgets what has come from the node. A site that took its terms from there starts over.
    fn retire(&mut self, node: Node, weakened: usize) {
        for index in 0..self.sites.len() {
            let site = &mut self.sites[index];
            site.incoming.retain(|it| it.1 != Some(node));
            if site.source == Some(node) && index != weakened {
                site.incoming.iter_mut().for_each(|it| it.2 = false);
                (site.source, site.nodes) = (None, 0);
                site.head.forget();
                if let Some(own) = site.node.take() {
                    self.retire(own, weakened);
                }
            }
        }
    }
}
