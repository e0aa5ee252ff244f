//! Whole jobs, with real shells, repositories and processes.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "helpers of tests")]

mod checkout;
mod harness;
mod host;
mod logs;
mod steps;
mod stopping;
mod workspace;
