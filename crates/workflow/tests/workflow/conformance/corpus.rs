//! Real workflows, from the folder that `CROSSCHECK_CORPUS` names: one repository in each subfolder.

use std::collections::HashMap;
use std::{env, fs};

use crosscheck_workflow::{Position, Resolved, Workflow, is_workflow_path};
use granit_parser::{Event, Parser};

/// Keys whose own keys are names of the author's choice.
const NAMED_FREELY: &[&str] = &[
    "env", "inputs", "jobs", "outputs", "secrets", "services", "with",
];

#[test]
fn each_is_accepted_and_refused_once_any_key_is_misspelt() {
    let Some(corpus) = env::var_os("CROSSCHECK_CORPUS") else {
        println!("skipped: CROSSCHECK_CORPUS is not set");
        return;
    };
    let (mut accepted, mut refused) = (0, 0);
    for repository in fs::read_dir(corpus).unwrap() {
        let root = repository.unwrap().path();
        let files = fs::read_dir(root.join(".github/workflows")).unwrap();
        let files: HashMap<_, _> = files
            .map(|file| format!(".github/workflows/{}", file.unwrap().file_name().display()))
            .filter(|path| is_workflow_path(path))
            .map(|path| (path.clone(), fs::read_to_string(root.join(path)).unwrap()))
            .collect();
        for (path, source) in &files {
            let workflow = Workflow::parse(path, source.as_bytes()).unwrap();
            Resolved::new(workflow, |path| files.get(path).map(String::as_bytes)).unwrap();
            accepted += 1;
            refused += misspell_each_key(&root.join(path).to_string_lossy(), source);
        }
    }
    println!("{accepted} workflows accepted, {refused} misspellings refused");
    assert!(accepted > 0 && refused > accepted);
}

/// Doubles the first letter of each key in turn, and expects the right key to be suggested.
fn misspell_each_key(path: &str, source: &str) -> usize {
    let keys = fixed_keys(source);
    for (offset, key) in &keys {
        let mut misspelt = source.to_owned();
        misspelt.insert_str(*offset, &key[..1]);
        let line = Position::START.after(&source[..*offset]).line;
        let Err(invalid) = Workflow::parse(path, misspelt.as_bytes()) else {
            panic!("{path}:{line}: a misspelt `{key}` is accepted");
        };
        let hint = format!("did you mean `{key}`?");
        let mut found = invalid.diagnostics.iter();
        let is_named = found.any(|it| it.position.line == line && it.message.ends_with(&hint));
        assert!(is_named, "line {line}, `{key}`: {invalid}");
    }
    keys.len()
}

/// The keys that GitHub's syntax fixes, each with its offset. This does not ask the grammar.
fn fixed_keys(source: &str) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    // For each open mapping, the key whose value is being read; for a list, a dash.
    let mut open: Vec<Option<String>> = Vec::new();
    for (event, span) in Parser::new_from_str(source).map(Result::unwrap) {
        match event {
            Event::MappingStart { .. } => open.push(None),
            Event::SequenceStart { .. } => open.push(Some("-".into())),
            Event::Scalar { value, .. } if open.last() == Some(&None) => {
                let above: Vec<_> = open.iter().flatten().map(String::as_str).collect();
                let is_free = above.contains(&"matrix")
                    || above.last().is_some_and(|key| NAMED_FREELY.contains(key));
                let start = span.start.byte_offset().unwrap();
                if !is_free {
                    found.push((
                        start + source[start..].find(&*value).unwrap(),
                        value.to_string(),
                    ));
                }
                *open.last_mut().unwrap() = Some(value.into());
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                open.pop();
                end_value(&mut open);
            }
            Event::Scalar { .. } | Event::Alias { .. } => end_value(&mut open),
            _ => {}
        }
    }
    found
}

fn end_value(open: &mut [Option<String>]) {
    if let Some(key) = open.last_mut() {
        key.take_if(|key| key != "-");
    }
}
