use github_sim::{Fault, Operation};
use serde_json::json;

use crate::harness::{CHECKS, Sim};

#[tokio::test]
async fn faults_are_used_once_each_in_order() {
    let sim = Sim::start().await;
    let faults = [
        Fault::Status(502),
        Fault::RateLimited { retry_after: 7 },
        Fault::LostReply,
    ];
    sim.github
        .fail_next(Operation::UpdateCheckRun, Fault::Status(500));
    for fault in faults {
        sim.github.fail_next(Operation::CreateCheckRun, fault);
    }
    let body = sim.check(json!({}));
    assert_eq!(sim.call("POST", CHECKS, body.clone()).await.status, 502);
    let limited = sim.call("POST", CHECKS, body.clone()).await;
    assert_eq!(
        (
            limited.status,
            limited.headers["retry-after"].to_str().unwrap()
        ),
        (403, "7")
    );
    assert_eq!(sim.repository.check_runs(&sim.sha), []);

    let lost = sim
        .request("POST", CHECKS)
        .bearer_auth(&sim.token)
        .json(&body)
        .send()
        .await;
    assert!(lost.is_err(), "{lost:?}");
    assert_eq!(sim.repository.check_runs(&sim.sha).len(), 1);
    sim.create_check(json!({})).await;

    let mut exchanges = sim.github.exchanges();
    exchanges.retain(|it| it.operation == Operation::CreateCheckRun);
    assert_eq!(
        Vec::from_iter(exchanges.iter().map(|it| it.status)),
        [502, 403, 201, 201]
    );
    assert_eq!(
        Vec::from_iter(exchanges.iter().filter_map(|it| it.fault)),
        faults
    );
    assert!(
        exchanges
            .iter()
            .all(|it| it.path == CHECKS && it.request_body == body)
    );
}

#[tokio::test]
async fn the_tokens_of_an_installation_share_one_budget() {
    let sim = Sim::start().await;
    let other = sim.token_for(json!({})).await;
    sim.github.set_rate_limit(2);
    for (token, status, remaining) in [
        (&sim.token, 201, "1"),
        (&other, 201, "0"),
        (&other, 403, "0"),
    ] {
        let answer = sim
            .call_as(token, "POST", CHECKS, sim.check(json!({})))
            .await;
        assert_eq!(answer.status, status);
        assert_eq!(answer.headers["x-ratelimit-remaining"], remaining);
    }
    assert_eq!(sim.repository.check_runs(&sim.sha).len(), 2);
}

#[tokio::test]
async fn dropping_the_simulator_stops_it() {
    let sim = Sim::start().await;
    let request = sim.request("GET", CHECKS);
    let Sim {
        github, repository, ..
    } = sim;
    drop(github);
    assert!(!repository.git_dir().exists());

    let refused = async { while request.try_clone().unwrap().send().await.is_ok() {} };
    tokio::time::timeout(std::time::Duration::from_secs(10), refused)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_lasting_fault_holds_until_recovery() {
    let sim = Sim::start().await;
    sim.github
        .fail_always(Operation::GetContents, Fault::Status(503));
    sim.github
        .fail_next(Operation::GetContents, Fault::Status(500));
    let path = "/repos/acme/widgets/contents/a.txt";
    for status in [500, 503, 503] {
        assert_eq!(sim.get(path).await.status, status);
    }
    sim.github.recover(Operation::GetContents);
    assert_eq!(sim.get(path).await.status, 200);
}
