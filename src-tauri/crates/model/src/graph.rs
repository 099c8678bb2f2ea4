//! The order that `after` puts steps in. Steps are known by their position.

use std::collections::{BTreeSet, HashMap};

use crate::{Problems, Step, did_you_mean, name_key};

#[derive(Debug, Clone)]
pub struct StepGraph {
    pub predecessors: Vec<Vec<usize>>,
    pub successors: Vec<Vec<usize>>,
}

impl StepGraph {
    pub fn new(steps: &[Step]) -> Self {
        Self::build(steps, |_, _| {})
    }

    fn build(steps: &[Step], mut on_unknown: impl FnMut(usize, usize)) -> Self {
        let positions: HashMap<String, usize> =
            steps.iter().enumerate().map(|(index, step)| (name_key(&step.name), index)).collect();
        let mut graph = Self { predecessors: Vec::new(), successors: vec![Vec::new(); steps.len()] };
        for (index, step) in steps.iter().enumerate() {
            let mut before = Vec::from_iter(index.checked_sub(1).filter(|_| step.after.is_none()));
            for (entry, name) in step.after.iter().flatten().enumerate() {
                match positions.get(&name_key(name)) {
                    Some(position) => before.push(*position),
                    None => on_unknown(index, entry),
                }
            }
            before.sort_unstable();
            before.dedup();
            before.iter().for_each(|earlier| graph.successors[*earlier].push(index));
            graph.predecessors.push(before);
        }
        graph
    }

    pub(crate) fn validate(steps: &[Step], problems: &mut Problems) {
        let graph = Self::build(steps, |index, entry| {
            let name = steps[index].after.as_ref().map_or("", |names| &names[entry]);
            let hint = did_you_mean(name, steps.iter().map(|step| step.name.as_str()));
            problems.add(&format!("step.{index}.after.{entry}"), format!("There is no step named `{name}`{hint}"));
        });
        if let Some(cycle) = find_cycle(&graph.predecessors) {
            let names: Vec<&str> = cycle.iter().map(|index| steps[*index].name.as_str()).collect();
            let culprit = cycle.iter().find(|index| steps[**index].after.is_some()).unwrap_or(&cycle[0]);
            let message = format!("These steps wait for each other in a cycle: {}", names.join(" → "));
            problems.add(&format!("step.{culprit}.after"), message);
        }
    }

    /// Every step after those that it waits for, and otherwise as listed.
    pub fn order(&self) -> Vec<usize> {
        let mut waiting_for: Vec<usize> = self.predecessors.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<usize> = (0..waiting_for.len()).filter(|step| waiting_for[*step] == 0).collect();
        let mut order = Vec::new();
        while let Some(step) = ready.pop_first() {
            order.push(step);
            for next in &self.successors[step] {
                waiting_for[*next] -= 1;
                ready.extend((waiting_for[*next] == 0).then_some(*next));
            }
        }
        order
    }

    /// Marks `step` and all that waits for it.
    pub fn downstream(&self, step: usize) -> Vec<bool> {
        reachable(&self.successors, step)
    }

    /// Marks `step` and all that it waits for.
    pub fn upstream(&self, step: usize) -> Vec<bool> {
        reachable(&self.predecessors, step)
    }
}

fn reachable(edges: &[Vec<usize>], start: usize) -> Vec<bool> {
    let mut seen = vec![false; edges.len()];
    let mut waiting = vec![start];
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            waiting.extend(&edges[node]);
        }
    }
    seen
}

/// One cycle, with its first node repeated at the end. It does not recurse: a chain may be 10,000 steps long.
pub fn find_cycle(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut next_edge = vec![0; edges.len()];
    let mut on_path = vec![false; edges.len()];
    for root in 0..edges.len() {
        let mut path = vec![root];
        while let Some(&node) = path.last() {
            on_path[node] = true;
            let Some(&next) = edges[node].get(next_edge[node]) else {
                on_path[node] = false;
                path.pop();
                continue;
            };
            next_edge[node] += 1;
            if on_path[next] {
                return Some(path.into_iter().skip_while(|node| *node != next).chain([next]).collect());
            }
            path.push(next);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_cycle_is_found_exactly_when_a_node_reaches_itself(edges in vec(vec(0..8usize, 0..2), 8)) {
            let loops = (0..8).any(|node| edges[node].iter().any(|next| reachable(&edges, *next)[node]));
            let cycle = find_cycle(&edges);
            prop_assert_eq!(cycle.is_some(), loops);
            if let Some(cycle) = cycle {
                prop_assert_eq!(cycle.first(), cycle.last());
                prop_assert!(cycle.windows(2).all(|pair| edges[pair[0]].contains(&pair[1])));
            }
        }
    }
}
