use crosscheck_engine::Rerun;
use crosscheck_protocol::Conclusion::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::calls::BUILD;
use crate::driver::Driver;

fn workflow() -> impl Strategy<Value = String> {
    let condition = select(vec![
        "success()",
        "success()",
        "always()",
        "failure()",
        "'!cancelled()'",
        "false",
        "github.run_attempt == 2",
    ]);
    let strategy = select(vec![
        "",
        "strategy: {matrix: {n: [1, 2, 3]}, max-parallel: 2},",
        "strategy: {matrix: {n: [1, 2]}, fail-fast: false},",
        "strategy: {matrix: {n: [0, '${{ github.run_attempt }}']}},",
    ]);
    let body = select(vec![
        "RUN",
        "RUN",
        "uses: ./build.yml",
        "container: x, RUN",
        "concurrency: a, RUN",
        "concurrency: {group: a, cancel-in-progress: true}, RUN",
        "concurrency: {group: a, queue: max}, uses: ./build.yml",
        "concurrency: {group: b, cancel-in-progress: true}, uses: ./build.yml",
    ]);
    vec((any::<u8>(), condition, strategy, body), 1..6).prop_map(|jobs| {
        let job = |(index, (needs, condition, strategy, body)): (usize, (u8, _, _, _))| {
            let needs = (0..index)
                .filter(|bit| needs >> bit & 1 == 1)
                .map(|n| format!("j{n}"));
            format!(
                "  j{index}: {{needs: {:?}, if: {condition}, {strategy} {body}}}\n",
                Vec::from_iter(needs)
            )
            .replace("needs: [], ", "")
        };
        jobs.into_iter().enumerate().map(job).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The driver checks each advance: nothing is stuck, queued twice, unreported or rewritten.
    #[test]
    fn whatever_happens_a_run_ends_and_is_green_only_if_its_jobs_are(
        jobs in workflow(),
        moves in vec((0..10_u8, any::<Index>()), 0..60),
    ) {
        let mut run = Driver::calling(&jobs, &[BUILD]);
        for (kind, pick) in moves {
            if run.conclusion().is_some() {
                let key = pick.get(&Vec::from_iter(run.run.jobs().keys().cloned())).clone();
                let which = [Rerun::All, Rerun::Failed, Rerun::Job(key)];
                let _ = run.rerun(which[usize::from(kind % 3)].clone());
                continue;
            }
            let name = pick.get(&run.queue()).to_string();
            match kind {
                0 => run.cancel(),
                1 | 2 => run.fail(&name),
                _ if run.stopped.contains(&name) => run.finish(&name, Cancelled, &[]),
                _ => run.pass(&name),
            }
        }
        while let Some(name) = run.queue().first().map(ToString::to_string) {
            run.pass(&name);
        }
        prop_assert!(run.run.jobs().values().all(|job| job.result.is_some()));
        let mut live = run.run.jobs().values().filter(|job| !job.retired);
        let all_green = live.all(|job| matches!(job.conclusion(), Some(Success | Skipped)));
        prop_assert_eq!(matches!(run.conclusion(), Some(Success | Skipped)), all_green);
    }
}
