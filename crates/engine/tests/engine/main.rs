//! Short stories of runs, with the test in the place of the queue and the machines.

#![allow(clippy::unwrap_used)]

mod access;
mod calls;
mod cancel;
mod concurrency;
mod driver;
mod matrix;
mod needs;
mod properties;
mod rerun;
mod times;
