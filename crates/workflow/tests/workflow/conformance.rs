//! GitHub's own parser cases, from `../shared/conformance/workflows`.
//!
//! A case passes if the verdict is GitHub's, and for a valid file the ids of jobs and steps too.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use crosscheck_workflow::{Body, Resolved, Workflow};
use serde_json::Value;

use crate::PATH;

/// The cases that GitHub's TypeScript parser passes and this one does not.
const KNOWN_MISSES: &[&str] = &[];

#[test]
fn verdicts_agree_with_githubs() {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/conformance/workflows");
    let Ok(skipped) = fs::read_to_string(folder.join("skipped-tests.txt")) else {
        println!("skipped: ../shared/conformance/workflows is absent");
        return;
    };
    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let (others, targets): (BTreeSet<_>, BTreeSet<_>) = names
        .filter(|name| name.ends_with(".yml"))
        .partition(|name| skipped.lines().any(|line| line == name));
    let misses = |title: &str, names: BTreeSet<String>| {
        let total = names.len();
        let mut misses = Vec::new();
        for name in names {
            if let Err(difference) = compare(&fs::read_to_string(folder.join(&name)).unwrap()) {
                println!("{name}: {difference}");
                misses.push(name);
            }
        }
        println!("{title}: {} of {total}", total - misses.len());
        misses
    };
    misses("cases that GitHub's TypeScript parser skips", others);
    assert_eq!(
        misses("cases that GitHub's TypeScript parser passes", targets),
        KNOWN_MISSES
    );
}

fn compare(case: &str) -> Result<(), String> {
    let case = case.replace("\r\n", "\n");
    let parts: Vec<_> = case.split("\n---\n").collect();
    let [_options, root, called @ .., expected] = &parts[..] else {
        panic!("a case has three parts at least");
    };
    let expected: Value = serde_json::from_str(expected).unwrap();
    match (resolve(root, called), expected["jobs"].as_array()) {
        (Ok(resolved), Some(jobs)) if ids(resolved.root()) == expected_ids(jobs) => Ok(()),
        (Ok(resolved), Some(_)) => Err(format!("other ids: {:?}", ids(resolved.root()))),
        (Ok(_), None) => Err("accepted".into()),
        (Err(invalid), Some(_)) => Err(invalid.to_string()),
        (Err(_), None) => Ok(()),
    }
}

/// Remote calls are not followed, so the called workflows that a case supplies are made local.
fn resolve(root: &str, called: &[&str]) -> Result<Resolved, crosscheck_workflow::Invalid> {
    let files: Vec<_> = (called.chunks(2).enumerate())
        .map(|(index, pair)| {
            (
                pair[0].trim(),
                format!(".github/workflows/{index}.yml"),
                pair[1],
            )
        })
        .collect();
    let localise = |source: &str| {
        files
            .iter()
            .fold(source.to_owned(), |source, (reference, path, _)| {
                source.replace(&format!("uses: {reference}"), &format!("uses: ./{path}"))
            })
    };
    let sources: HashMap<_, _> = files
        .iter()
        .map(|(_, path, source)| (path.as_str(), localise(source)))
        .collect();
    let root = Workflow::parse(PATH, localise(root).as_bytes())?;
    Resolved::new(root, |path| sources.get(path).map(String::as_bytes))
}

/// Each job's id, followed by those of its steps.
fn ids(workflow: &Workflow) -> Vec<&str> {
    let mut ids = Vec::new();
    for job in &workflow.jobs {
        ids.push(job.id.as_str());
        if let Body::Steps(body) = &job.body {
            ids.extend(body.procedure.steps.iter().map(|step| step.id.as_str()));
        }
    }
    ids
}

fn expected_ids(jobs: &[Value]) -> Vec<&str> {
    let runs_something = |step: &&Value| step.get("run").or(step.get("uses")).is_some();
    let with_steps = |job| {
        let steps = Value::get(job, "steps")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        std::iter::once(job).chain(steps.filter(runs_something))
    };
    // With source positions, a string is an object that has it under `lit`.
    let ids = jobs
        .iter()
        .flat_map(with_steps)
        .map(|item| item["id"].get("lit").unwrap_or(&item["id"]));
    ids.map(|id| id.as_str().unwrap()).collect()
}
