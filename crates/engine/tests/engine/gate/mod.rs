//! The gate's verdict on real runs and real files.

mod changes;
mod jobs;
mod not_run;
mod other_apps;

use crosscheck_policy::gate::{Outline, Sketch, Start};

use crate::commit::{plan, sketch};

fn workflow(jobs: &str, start: Start) -> Sketch {
    Sketch {
        start,
        ..sketch(&plan(jobs, &[]))
    }
}

fn outline(workflow: Sketch) -> Outline {
    Outline {
        workflows: vec![workflow],
        ..Outline::default()
    }
}
