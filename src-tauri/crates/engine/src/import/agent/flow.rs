//! A job jumps from step to step by their outcomes. A process runs one line of steps, and stops or goes on at a failure.

use std::collections::HashMap;

use super::msdb::JobStep;
use crate::import::Fidelity::{self, Changed, Exact, Unfinished};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Next {
    Succeed,
    Fail,
    Step(usize),
    /// A step or an action that does not exist.
    Nowhere,
}

#[derive(Debug)]
pub(super) struct Place {
    pub index: usize,
    /// The job runs it when all goes well.
    pub is_reached: bool,
    pub is_critical: bool,
}

#[derive(Debug, Default)]
pub(super) struct Flow {
    /// One for each step: those that are reached, in their order, then the rest.
    pub places: Vec<Place>,
    pub notes: Vec<(Option<usize>, Fidelity, String)>,
}

/// `steps` are in the order of their ids, and `names` are theirs.
pub(super) fn follow(steps: &[JobStep], start: i64, names: &[String]) -> Flow {
    let positions: HashMap<i64, usize> = steps.iter().enumerate().map(|(index, step)| (step.step_id, index)).collect();
    let next = |index: usize, action: i64, target: i64, at_the_end: Next| match action {
        1 => Next::Succeed,
        2 => Next::Fail,
        3 if index + 1 < steps.len() => Next::Step(index + 1),
        3 => at_the_end,
        4 => positions.get(&target).map_or(Next::Nowhere, |index| Next::Step(*index)),
        _ => Next::Nowhere,
    };
    let exits = |index: usize| {
        let step = &steps[index];
        let on_success = next(index, step.on_success_action, step.on_success_step_id, Next::Succeed);
        (on_success, next(index, step.on_fail_action, step.on_fail_step_id, Next::Fail))
    };

    let (mut flow, mut is_placed) = (Flow::default(), vec![false; steps.len()]);
    let (mut current, mut handlers) = (positions.get(&start).copied(), Vec::new());
    if current.is_none() && !steps.is_empty() {
        flow.notes.push((None, Unfinished, format!("It starts at step {start}, which does not exist.")));
    }
    while let Some(index) = current.take() {
        is_placed[index] = true;
        let (on_success, on_failure) = exits(index);
        let mut note = |fidelity, message: &str| flow.notes.push((Some(index), fidelity, message.to_owned()));
        match on_success {
            Next::Succeed => {}
            Next::Step(next) if !is_placed[next] => current = Some(next),
            Next::Step(next) => {
                note(Unfinished, &format!("On success it goes back to `{}`. A process has no loops.", names[next]))
            }
            Next::Fail => note(Unfinished, "On success it makes the job fail, which a step cannot do here."),
            Next::Nowhere => note(Unfinished, "On success it goes to a step that does not exist."),
        }
        let goes_on = on_failure == on_success && matches!(on_failure, Next::Step(_) | Next::Succeed);
        match on_failure {
            _ if goes_on => {
                note(Exact, "Its failure does not fail the job, so it is not critical: the run ends with a warning.")
            }
            Next::Fail => {}
            Next::Succeed => {
                note(Changed, "On failure it ends the job and reports success. Here it ends the run as failed.")
            }
            Next::Step(handler) => {
                handlers.push(handler);
                let message = format!(
                    "On failure it goes to `{}`. Here a failure ends the run and sends its error emails.",
                    names[handler]
                );
                note(Unfinished, &message);
            }
            Next::Nowhere => {
                note(Changed, "On failure it goes to a step that does not exist. Here it ends the run as failed.")
            }
        }
        flow.places.push(Place { index, is_reached: true, is_critical: !goes_on });
    }

    let mut follows_failure = vec![false; steps.len()];
    while let Some(index) = handlers.pop() {
        if !std::mem::replace(&mut follows_failure[index], true) {
            let (on_success, on_failure) = exits(index);
            handlers.extend(
                [on_success, on_failure]
                    .into_iter()
                    .filter_map(|next| if let Next::Step(next) = next { Some(next) } else { None }),
            );
        }
    }
    for index in (0..steps.len()).filter(|index| !is_placed[*index]) {
        let (fidelity, cause) = if follows_failure[index] {
            (Changed, "runs it only after a failure")
        } else {
            (Exact, "never reaches it")
        };
        flow.notes.push((Some(index), fidelity, format!("The job {cause}, so it is disabled and comes last.")));
        flow.places.push(Place { index, is_reached: false, is_critical: true });
    }
    flow
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// The steps that SQL Agent would run if those in the bits of `failing` fail, and whether it would report success.
    fn as_agent(steps: &[JobStep], start: i64, failing: u32) -> (Vec<i64>, bool) {
        let (mut ran, mut id) = (Vec::new(), start);
        while let Some(step) = steps.iter().find(|step| step.step_id == id).filter(|_| ran.len() < 50) {
            ran.push(id);
            let works = failing >> (id - 1) & 1 == 0;
            let exit = if works {
                (step.on_success_action, step.on_success_step_id)
            } else {
                (step.on_fail_action, step.on_fail_step_id)
            };
            id = match exit {
                (action @ (1 | 2), _) => return (ran, action == 1),
                (3, _) if usize::try_from(id) == Ok(steps.len()) => return (ran, works),
                (3, _) => id + 1,
                (_, target) => target,
            };
        }
        (ran, false)
    }

    fn as_process(steps: &[JobStep], flow: &Flow, failing: u32) -> (Vec<i64>, bool) {
        let mut ran = Vec::new();
        for place in flow.places.iter().filter(|place| place.is_reached) {
            ran.push(steps[place.index].step_id);
            if failing >> place.index & 1 == 1 && place.is_critical {
                return (ran, false);
            }
        }
        (ran, true)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn a_flow_means_the_same_or_says_that_it_does_not(exits in vec((1..5i64, 1..6i64, 1..5i64, 1..6i64), 1..5), start in 1..3i64) {
            let step = |(step_id, (on_success_action, on_success_step_id, on_fail_action, on_fail_step_id))| JobStep {
                step_id, on_success_action, on_success_step_id, on_fail_action, on_fail_step_id, ..JobStep::default()
            };
            let steps: Vec<JobStep> = (1..).zip(exits).map(step).collect();
            let flow = follow(&steps, start, &vec![String::new(); steps.len()]);
            let mut placed: Vec<usize> = flow.places.iter().map(|place| place.index).collect();
            placed.sort_unstable();
            prop_assert_eq!(placed, Vec::from_iter(0..steps.len()));
            let worst = flow.notes.iter().map(|(_, fidelity, _)| *fidelity).max().unwrap_or(Exact);
            for failing in (0..1 << steps.len()).filter(|_| worst != Unfinished) {
                let (agent, process) = (as_agent(&steps, start, failing), as_process(&steps, &flow, failing));
                prop_assert_eq!(agent.0, process.0);
                prop_assert!(agent.1 == process.1 || (worst == Changed && !process.1));
            }
        }
    }
}
