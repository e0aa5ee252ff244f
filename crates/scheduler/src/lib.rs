//! Who gets which machine.
//!
//! Jobs are served oldest first. A job that no free agent can run holds up nothing behind it, so
//! after a pass no agent has a free slot while a job that it could run waits.

use std::collections::HashMap;

use crosscheck_protocol::{AgentId, AttemptId, Labels};

#[derive(Clone, Debug)]
pub struct Waiting {
    pub attempt: AttemptId,
    pub labels: Labels,
    pub trust: Trust,
}

/// What a job asks of an agent, besides labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    Plain,
    /// It runs a fork's code.
    Fork,
    /// It gets stored secrets.
    Secrets,
}

#[derive(Clone, Debug)]
pub struct Capacity {
    pub agent: AgentId,
    pub labels: Labels,
    pub free_slots: usize,
    pub accepts_forks: bool,
    pub gets_secrets: bool,
}

impl Capacity {
    fn fits(&self, job: &Waiting) -> bool {
        let is_trusted = match job.trust {
            Trust::Plain => true,
            Trust::Fork => self.accepts_forks,
            Trust::Secrets => self.gets_secrets,
        };
        is_trusted && self.labels.includes(&job.labels)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub attempt: AttemptId,
    pub agent: AgentId,
}

/// Places as much of `queue`, which is oldest first, as the fleet has room for.
///
/// Of the agents that fit, a job takes the one that the fewest kinds of waiting job could use,
/// then the one with the fewest labels, then the emptiest. So a plain job leaves a GPU machine
/// alone while there is another.
pub fn place<'a>(queue: &'a [Waiting], fleet: &[Capacity]) -> Vec<Placement> {
    let mut candidates: HashMap<(&Labels, Trust), Vec<usize>> = HashMap::new();
    for job in queue {
        candidates
            .entry((&job.labels, job.trust))
            .or_insert_with(|| {
                let fits = |index: &usize| fleet[*index].fits(job);
                (0..fleet.len()).filter(fits).collect()
            });
    }
    let mut demand = vec![0_usize; fleet.len()];
    for index in candidates.values().flatten() {
        demand[*index] += 1;
    }

    let mut free: Vec<usize> = fleet.iter().map(|agent| agent.free_slots).collect();
    let place_one = |job: &'a Waiting| {
        let agents = candidates.get_mut(&(&job.labels, job.trust))?;
        agents.retain(|index| free[*index] > 0);
        let cost = |i: &usize| {
            (
                demand[*i],
                fleet[*i].labels.len(),
                std::cmp::Reverse(free[*i]),
            )
        };
        let best = agents.iter().copied().min_by_key(cost)?;
        free[best] -= 1;
        Some(Placement {
            attempt: job.attempt,
            agent: fleet[best].agent,
        })
    };
    queue.iter().filter_map(place_one).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::subsequence;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn queue(jobs: &[Vec<&str>]) -> Vec<Waiting> {
        let waiting = |(id, labels): (i64, &Vec<&str>)| Waiting {
            attempt: AttemptId(id),
            trust: Trust::Plain,
            labels: labels.iter().collect(),
        };
        (0..).zip(jobs).map(waiting).collect()
    }

    fn fleet(agents: &[(Vec<&str>, usize)]) -> Vec<Capacity> {
        let capacity = |(id, (labels, slots)): (i64, &(Vec<&str>, usize))| Capacity {
            agent: AgentId(id),
            labels: labels.iter().collect(),
            free_slots: *slots,
            accepts_forks: false,
            gets_secrets: true,
        };
        (0..).zip(agents).map(capacity).collect()
    }

    fn placed(jobs: &[Vec<&str>], agents: &[(Vec<&str>, usize)]) -> Vec<(i64, i64)> {
        let placements = place(&queue(jobs), &fleet(agents));
        placements
            .iter()
            .map(|p| (p.attempt.0, p.agent.0))
            .collect()
    }

    #[test]
    fn labels_match_in_any_case() {
        let agents = [(vec!["Linux", "X64"], 1), (vec!["Linux", "ARM64"], 1)];
        assert_eq!(placed(&[vec!["linux", "Arm64"]], &agents), [(0, 1)]);
    }

    #[test]
    fn a_job_that_fits_nowhere_holds_up_no_other() {
        let jobs = [vec!["macos"], vec!["linux"], vec!["linux"]];
        assert_eq!(placed(&jobs, &[(vec!["linux"], 1)]), [(1, 0)]);
    }

    #[test]
    fn a_plain_job_leaves_the_machine_that_a_later_job_needs() {
        let agents = [(vec!["linux", "gpu"], 1), (vec!["linux", "big", "ssd"], 1)];
        let jobs = [vec!["linux"], vec!["gpu"]];
        assert_eq!(placed(&jobs, &agents), [(0, 1), (1, 0)]);
    }

    #[test]
    fn equal_agents_share_the_load() {
        let agents = [(vec!["linux"], 2), (vec!["linux"], 2)];
        let jobs = [vec!["linux"], vec!["linux"]];
        assert_eq!(placed(&jobs, &agents), [(0, 0), (1, 1)]);
    }

    #[test]
    fn forks_and_secrets_never_share_an_agent() {
        let mut queue = queue(&[vec!["linux"], vec!["linux"], vec!["linux"], vec!["linux"]]);
        let trusts = [Trust::Fork, Trust::Fork, Trust::Secrets, Trust::Secrets];
        queue
            .iter_mut()
            .zip(trusts)
            .for_each(|(job, trust)| job.trust = trust);
        let mut fleet = fleet(&[(vec!["linux"], 9), (vec!["linux"], 9)]);
        (fleet[1].accepts_forks, fleet[1].gets_secrets) = (true, false);
        let agents: Vec<_> = place(&queue, &fleet).iter().map(|it| it.agent.0).collect();
        assert_eq!(agents, [1, 1, 0, 0]);
    }

    fn labels() -> impl Strategy<Value = Vec<&'static str>> {
        subsequence(vec!["linux", "arm64", "gpu", "windows"], 1..=3)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_agent_is_overfilled_or_idles_beside_a_job_it_could_run(
            jobs in vec(labels(), 0..20),
            agents in vec((labels(), 0..4_usize), 0..6),
        ) {
            let (mut queue, mut fleet) = (queue(&jobs), fleet(&agents));
            for placement in place(&queue, &fleet) {
                let at = queue.iter().position(|job| job.attempt == placement.attempt);
                let job = queue.remove(at.expect("each job is placed once"));
                let agent = fleet.iter_mut().find(|a| a.agent == placement.agent).unwrap();
                prop_assert!(agent.labels.includes(&job.labels));
                prop_assert!(agent.free_slots > 0);
                agent.free_slots -= 1;
            }
            for agent in fleet.iter().filter(|agent| agent.free_slots > 0) {
                prop_assert!(!queue.iter().any(|job| agent.labels.includes(&job.labels)));
            }
        }
    }
}
