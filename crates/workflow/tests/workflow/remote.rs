use crosscheck_workflow::{Body, RemotePath, Resolved, Workflow};

use crate::parse;

const BUILD: &str = "acme/ci/.github/workflows/build.yml@v1";
const LINT: &str = "acme/ci/.github/workflows/lint.yml@v1";
const LEAF: &str = "on: workflow_call\njobs: {own: {runs-on: x}}";

fn calling(on: &str, targets: &[impl AsRef<str>]) -> String {
    let job = |(index, target): (_, &str)| format!("  call{index}: {{uses: {target}}}\n");
    let targets = targets.iter().map(AsRef::as_ref);
    let jobs: String = targets.enumerate().map(job).collect();
    format!("on: {on}\njobs:\n{jobs}")
}

fn resolve(targets: &[impl AsRef<str>], files: &[(&str, &str)]) -> Result<Resolved, String> {
    let read = |wanted: &str| {
        let (_, source) = files.iter().find(|(path, _)| *path == wanted)?;
        Some(source.as_bytes())
    };
    Resolved::new(parse(&calling("push", targets)), read).map_err(|invalid| invalid.to_string())
}

fn first_callee<'a>(resolved: &'a Resolved, caller: &Workflow) -> Option<&'a Workflow> {
    match &caller.jobs[0].body {
        Body::Call(call) => resolved.callee(call),
        Body::Steps(_) => panic!("not a call"),
    }
}

fn unread(resolved: &Resolved) -> Vec<String> {
    let unread = resolved.unread().iter();
    unread
        .map(|it| it.at_call(&it.reference).to_string())
        .collect()
}

#[test]
fn a_file_that_is_not_at_hand_is_listed_once_at_its_first_call() {
    let resolved = resolve(&[BUILD, BUILD], &[]).unwrap();
    assert!(first_callee(&resolved, resolved.root()).is_none());
    assert_eq!(
        unread(&resolved),
        [format!(".github/workflows/ci.yml:3:17: {BUILD}")]
    );
}

#[test]
fn a_local_call_in_a_remote_workflow_stays_in_its_repository() {
    let build = calling("workflow_call", &["./.github/workflows/lint.yml"]);
    let mut files = vec![(BUILD, &*build), (".github/workflows/lint.yml", LEAF)];
    let resolved = resolve(&[BUILD], &files).unwrap();
    assert_eq!(unread(&resolved), [format!("{BUILD}:3:17: {LINT}")]);

    files.push((LINT, LEAF));
    let resolved = resolve(&[BUILD], &files).unwrap();
    let build = first_callee(&resolved, resolved.root()).unwrap();
    assert_eq!(first_callee(&resolved, build).unwrap().path, LINT);
    assert_eq!(resolved.paths().skip(1).collect::<Vec<_>>(), [LINT, BUILD]);
    assert!(resolved.unread().is_empty());
}

#[test]
fn a_remote_call_is_checked_as_a_local_one() {
    let needy = "on: {workflow_call: {inputs: {os: {type: string, required: true}}}}\n\
        jobs: {own: {runs-on: x}}";
    let error = resolve(&[BUILD], &[(BUILD, needy)]).unwrap_err();
    assert!(error.ends_with("requires the input `os`"), "{error}");
}

#[test]
fn cycles_and_limits_count_across_repositories() {
    let other = "acme/other/.github/workflows/build.yml@main";
    let (there, back) = (
        calling("workflow_call", &[other]),
        calling("workflow_call", &[BUILD]),
    );
    let error = resolve(&[BUILD], &[(BUILD, &there), (other, &back)]).unwrap_err();
    assert!(error.ends_with(&format!("cycle: {BUILD} -> {other} -> {BUILD}")));

    let versions: Vec<_> = (0..51).map(|minor| format!("{BUILD}.{minor}")).collect();
    assert_eq!(resolve(&versions[..50], &[]).unwrap().unread().len(), 50);
    let error = resolve(&versions, &[]).unwrap_err();
    assert!(error.ends_with("more than 50 different workflows are called"));

    let links: Vec<_> = (versions.windows(2))
        .map(|pair| (&*pair[0], calling("workflow_call", &pair[1..])))
        .collect();
    let links: Vec<_> = links.iter().map(|(path, it)| (*path, &**it)).collect();
    let error = resolve(&versions[..1], &links).unwrap_err();
    assert!(error.ends_with("calls nest more than 10 workflows deep"));
}

#[test]
fn only_a_remote_path_has_a_revision() {
    let revision = |path| RemotePath::parse(path).map(|remote| remote.revision());
    assert_eq!(revision(BUILD).unwrap(), "acme/ci@v1");
    assert_eq!(revision(".github/workflows/build@2.yml"), None);
}
