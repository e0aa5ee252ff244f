//! The gate under shuffled, repeated and late events.
//!
//! A generated [`history`] is delivered in several orders to a [`server`] made of the real ledger,
//! runs and gate. An [`oracle`] that shares no code with those says what may be green.

mod history;
mod oracle;
mod server;

use std::cell::Cell;

use crosscheck_policy::gate::{Standing, State, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use self::history::{History, history};
use self::server::{Message, Server, Setup};

const HISTORIES: u32 = 60;
const ORDERS: usize = 3;

const CONFIG: &str = "
bypass:
  - name: label
    jobs: [gpu (1), setup]
    when: {all: [{label: skip, by: 'role:maintain'}, not: {label: hold}]}
  - {name: comment, jobs: ['gpu (*)', lint], when: {comment: /skip, by: '@acme/gpu'}}
  - {name: review, jobs: build, when: {approved: 1, by: [maria, alice]}}
  - {name: lasting, jobs: test, when: {label: lasting, by: maria}, survives-push: true}
gate: {advisory: extra}";

const WORKFLOW: &str = "
  setup: {RUN}
  lint: {needs: setup, RUN}
  build: {RUN}
  test: {needs: build, RUN}
  gpu: {strategy: {matrix: {n: [1, 2]}}, RUN}
  check:
    runs-on: linux
    outputs: {skip: '${{ steps.it.outputs.can-skip }}'}
    steps: [{id: it, uses: PFCCLab/ci-bypass@v2, with: {type: labeled, label: xpu, username: maria}}]
  xpu: {needs: check, if: needs.check.outputs.skip != 'true', RUN}
  extra: {RUN}";

const REQUIRED: [&str; 7] = [
    "setup", "lint", "build", "test", "gpu (1)", "gpu (2)", "xpu",
];

#[derive(Clone, Debug)]
struct Order {
    /// How many of the oldest webhooks can come next.
    window: usize,
    /// How often in ten a machine's message comes before a webhook.
    haste: u8,
    /// The queue, the message in it, and whether it will come again. Then the rest come in turn.
    picks: Vec<(u8, Index, bool)>,
}

fn order() -> impl Strategy<Value = Order> {
    let pick = (0..10_u8, any::<Index>(), proptest::bool::weighted(0.15));
    (select(&[2, 5, 100]), select(&[3, 8, 10]), vec(pick, 30..90)).prop_map(
        |(window, haste, picks)| Order {
            window,
            haste,
            picks,
        },
    )
}

/// What the cases reached, so that the property cannot hold for want of green ones.
#[derive(Debug, Default)]
struct Tally {
    red: Cell<u32>,
    green_by_passing: Cell<u32>,
    green_by_bypass: Cell<u32>,
    green_taken_back: Cell<u32>,
}

fn check_is_earned(server: &Server<'_>, verdict: &Verdict) {
    let oracle = &server.oracle;
    if verdict.state == State::Success {
        for job in REQUIRED {
            let is_earned = oracle.has_passed(job) || oracle.is_bypassed(job);
            assert!(is_earned, "green without {job}: {oracle:?}");
        }
    }
    for row in &verdict.jobs {
        let is_valid = row.standing != Standing::Bypassed || oracle.is_bypassed(&row.name);
        assert!(is_valid, "{} is bypassed: {oracle:?}", row.name);
    }
}

fn deliver(setup: &Setup, history: &History, order: Order, tally: &Tally) {
    let mut server = Server::new(setup, history);
    let mut webhooks = Vec::from_iter((0..history.events.len()).map(Message::Webhook));
    let (mut others, mut picks) = (Vec::new(), order.picks.into_iter());
    let mut last: Option<Verdict> = None;
    while !(webhooks.is_empty() && others.is_empty()) {
        let pick = picks.next();
        let is_hasty = pick.is_some_and(|(queue, ..)| queue < order.haste);
        let (queue, window) = match webhooks.is_empty() || (is_hasty && !others.is_empty()) {
            true => (&mut others, usize::MAX),
            false => (&mut webhooks, order.window),
        };
        let message = queue.remove(pick.map_or(0, |(_, it, _)| it.index(queue.len().min(window))));
        if pick.is_some_and(|(.., repeats)| repeats) {
            queue.push(message.clone());
        }

        server.receive(&message);
        assert!(
            server
                .verdict(false)
                .is_none_or(|it| it.state != State::Success)
        );
        others.extend(server.process(message));
        let verdict = server.verdict(true);
        if let Some(verdict) = &verdict {
            check_is_earned(&server, verdict);
            let was_green = last.is_some_and(|it| it.state == State::Success);
            let taken_back = u32::from(was_green && verdict.state != State::Success);
            tally.green_taken_back.update(|it| it + taken_back);
        }
        last = verdict;
    }

    let (verdict, oracle) = (last.unwrap(), &server.oracle);
    let is_green = REQUIRED.iter().all(|job| oracle.ends_well(job));
    let expected = if is_green {
        State::Success
    } else {
        State::Failure
    };
    assert_eq!(verdict.state, expected, "{verdict:?} {oracle:?}");
    let count = match REQUIRED.iter().all(|job| oracle.can_pass(job)) {
        true => &tally.green_by_passing,
        false if is_green => &tally.green_by_bypass,
        false => &tally.red,
    };
    count.update(|it| it + 1);
}

#[test]
fn the_gate_is_never_green_early_and_every_order_ends_in_the_expected_verdict() {
    let setups =
        ["", "never-bypass: lint"].map(|more| Setup::new(&format!("{CONFIG}\n{more}"), WORKFLOW));
    let tally = Tally::default();
    let mut runner = TestRunner::new(ProptestConfig {
        cases: HISTORIES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&(history(), vec(order(), ORDERS)), |(history, orders)| {
        for order in orders {
            deliver(
                &setups[usize::from(history.guards_lint)],
                &history,
                order,
                &tally,
            );
        }
        Ok(())
    });
    outcome.unwrap();
    let counts = [
        &tally.red,
        &tally.green_by_passing,
        &tally.green_by_bypass,
        &tally.green_taken_back,
    ];
    assert!(counts.iter().all(|it| it.get() >= 15), "{tally:?}");
}
