//! GitHub's own parser cases, from `../shared/conformance/workflows`.
//!
//! A case passes if the verdict is GitHub's, and for a valid file the ids of jobs and steps too.

mod corpus;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use crosscheck_workflow::{Body, Invalid, MAX_FILE_BYTES, Resolved, Workflow};
use serde_json::Value;

use crate::PATH;

/// The cases that this parser fails. GitHub's TypeScript parser fails them too.
const KNOWN_MISSES: &[&str] = &[
    // From before GitHub allowed anchors.
    "errors-anchor-tag.yml",
    // They lower a limit that no padding can stand in for.
    "errors-max-depth.yml",
    "errors-max-result-size.yml",
    "errors-reusable-workflow-max-result-size.yml",
];

const MAX_NESTED_CALLS: usize = 9;
const MAX_JOBS: usize = 25_000;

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
    let skipped = misses("cases that GitHub's TypeScript parser skips", others);
    let passed = misses("cases that GitHub's TypeScript parser passes", targets);
    assert_eq!(passed, [""; 0]);
    assert_eq!(skipped, KNOWN_MISSES);
}

fn compare(case: &str) -> Result<(), String> {
    let case = case.replace("\r\n", "\n");
    let parts: Vec<_> = case.split("\n---\n").collect();
    let [options, root, called @ .., expected] = &parts[..] else {
        panic!("a case has three parts at least");
    };
    let expected: Value = serde_json::from_str(expected).unwrap();
    match (resolve(options, root, called), expected["jobs"].as_array()) {
        (Ok(root), Some(jobs)) if ids(&root) == expected_ids(jobs) => Ok(()),
        (Ok(root), Some(_)) => Err(format!("other ids: {:?}", ids(&root))),
        (Ok(_), None) => Err("accepted".into()),
        (Err(invalid), Some(_)) => Err(invalid.to_string()),
        (Err(_), None) => Ok(()),
    }
}

/// The parser has no options. So where a case lowers a limit, padding uses up the difference, and
/// an organisation's default permissions are written into a workflow that has none.
fn resolve(options: &str, root: &str, called: &[&str]) -> Result<Workflow, Invalid> {
    let option = |name: &str| {
        let mut lines = options.lines();
        let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        value.split_whitespace().next()
    };
    let limit = |name| option(name).map(|value| value.parse::<usize>().unwrap());
    let mut root = root.to_owned();
    if let Some(policy) = option("permissions-policy").filter(|_| !root.contains("\npermissions:"))
    {
        root += match policy {
            "LimitedRead" => "\npermissions: {contents: read, packages: read}",
            _ => "\npermissions: write-all",
        };
    }
    if let Some(size) = limit("max-file-size") {
        root += &"\n".repeat(MAX_FILE_BYTES - size);
    }
    let workflow = Workflow::parse(PATH, root.as_bytes())?;

    let called = called
        .chunks(2)
        .filter(|_| option("skip-reusable-workflows").is_none());
    let mut files: HashMap<_, _> = called
        .map(|pair| {
            (
                pair[0].trim().trim_start_matches("./").into(),
                pair[1].into(),
            )
        })
        .collect();
    let mut outermost = workflow.clone();
    let levels = limit("max-nested-reusable-workflows-depth").map(|it| (MAX_NESTED_CALLS - it, 0));
    if let Some((levels, jobs)) = levels.or(limit("max-job-limit").map(|it| (1, MAX_JOBS - it - 1)))
    {
        let mut source = root.replace("on: push", "on: workflow_call");
        for level in 0..levels {
            let path = format!(".github/workflows/padding-{level}.yml");
            let caller = caller(&path, jobs);
            files.insert(path, std::mem::replace(&mut source, caller));
        }
        outermost = Workflow::parse(PATH, source.as_bytes()).unwrap();
    }
    let resolved = Resolved::new(outermost, |path| files.get(path).map(String::as_bytes))?;
    match resolved.unread().first() {
        // GitHub would have looked for it.
        Some(unread) if option("skip-reusable-workflows").is_none() => {
            Err(unread.at_call("the case lacks the called workflow").into())
        }
        _ => Ok(workflow),
    }
}

/// A workflow that calls another, and has some more jobs.
fn caller(callee: &str, jobs: usize) -> String {
    let jobs: String = (0..jobs)
        .map(|n| format!("  j{n}: {{runs-on: x}}\n"))
        .collect();
    format!("on: workflow_call\njobs:\n  call: {{uses: ./{callee}}}\n{jobs}")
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
