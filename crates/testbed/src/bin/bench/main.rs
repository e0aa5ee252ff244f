//! Times the service against the simulated GitHub. `docs/performance.md` has the method and the
//! figures.

#![expect(clippy::print_stdout, reason = "the output is the point")]

mod baseline;
mod decision;
mod first_step;
mod table;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use testbed::{Options, Testbed};

/// Samples that come first, and are not counted.
const WARM_UP: usize = 3;

/// Times the service against a simulated GitHub. Fails if it misses a target.
#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Arguments {
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=1000))]
    samples: u16,
    /// Run one benchmark alone
    #[arg(long, value_name = "BENCHMARK")]
    only: Option<Benchmark>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Benchmark {
    /// From a webhook to the first step
    FirstStep,
    /// From a webhook to a job that `ci-bypass` spares
    Decision,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { samples, only } = Arguments::parse();
    let mut all_met = true;
    for benchmark in Benchmark::value_variants() {
        if only.is_some_and(|it| it != *benchmark) {
            continue;
        }
        let options = Options {
            private_postgres: true,
            ..Options::default()
        };
        let testbed = Testbed::start(options).await?;
        // Many samples make more calls than GitHub allows in an hour.
        testbed.github.set_rate_limit(1_000_000);
        all_met &= match benchmark {
            Benchmark::FirstStep => first_step::measure(testbed, samples.into()).await?,
            Benchmark::Decision => decision::measure(testbed, samples.into()).await?,
        };
        println!();
    }
    ensure!(all_met, "a target is missed");
    Ok(())
}
