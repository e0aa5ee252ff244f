//! The simulator, as its clients meet it: over HTTP and with the git program.
#![cfg(test)]

mod app;
mod checks;
mod contents;
mod faults;
mod git;
mod harness;
mod pull_requests;
mod spec;
mod webhooks;
