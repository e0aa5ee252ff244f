//! `actions/checkout`, built in. It leaves the refs, `HEAD` and settings that the stock action
//! leaves, since scripts rely on them.

mod credentials;
mod git;
mod inputs;
mod reuse;
mod target;

use std::fs;

use crosscheck_workflow::{ActionRef, Template};

use super::Invocation;
use crate::error::{Explain, StepResult};
use credentials::Credentials;
use git::Git;
use inputs::{Inputs, Submodules};
use target::{Ref, Target, Wanted};

pub async fn run(action: &ActionRef, with: &Template, mut step: Invocation<'_, '_>) -> StepResult {
    let with = with
        .variables(step.scope)
        .explain("Cannot evaluate `with`")?;
    let inputs = Inputs::parse(
        &with,
        &step.state.contexts.github,
        &step.state.folders.workspace,
    )?;
    step.log.add_secret(&inputs.token);
    step.log.line(format_args!("##[group]Run {action}"));
    if !with.is_empty() {
        step.log.line("with:");
    }
    for (name, value) in &with {
        step.log.line(format_args!("  {name}: {value}"));
    }
    step.end_header();

    inputs.create_folder(&step.state.folders.workspace)?;
    let credentials = Credentials::write(&inputs, &step.state.folders.temp, step.log)?;
    let mut git = Git::new(&mut step, &inputs, &credentials)?;
    let checked_out = check_out(&mut git, &inputs, &credentials).await;
    if !inputs.persist_credentials {
        fs::remove_file(&credentials.file).explain("Cannot remove the credentials")?;
    }
    let (git_ref, commit) = checked_out?;
    step.log.line(format_args!("Checked out {commit}"));
    step.outputs
        .extend([("ref".to_owned(), git_ref), ("commit".to_owned(), commit)]);
    Ok(())
}

/// Returns the ref, which is empty for a bare commit, and the commit.
async fn check_out(
    git: &mut Git<'_, '_, '_>,
    inputs: &Inputs,
    credentials: &Credentials,
) -> StepResult<(String, String)> {
    if !reuse::prepare(git, inputs).await? {
        git.run(&["-c", "init.defaultBranch=master", "init", "--quiet"])
            .await?;
        git.run(&["remote", "add", "origin", &inputs.url()]).await?;
        git.run(&["config", "--local", "gc.auto", "0"]).await?;
    }
    let target = match &inputs.wanted {
        Wanted::Known(target) => target.clone(),
        Wanted::BranchOrTag(name) => branch_or_tag(git, name).await?,
        Wanted::DefaultBranch => default_branch(git).await?,
    };
    reuse::remove_conflicting_refs(git, &target).await?;
    fetch(git, inputs, &target).await?;
    switch_to(git, &target).await?;
    if inputs.persist_credentials {
        credentials.persist(git, inputs).await?;
    }
    if inputs.submodules != Submodules::None {
        update_submodules(git, inputs).await?;
    }
    let commit = git.resolve("HEAD").await?;
    let git_ref = match &inputs.wanted {
        Wanted::BranchOrTag(name) => name.clone(),
        _ => target.ref_name(),
    };
    Ok((
        git_ref,
        commit.ok_or_else(|| "The checkout left no commit at HEAD.".to_owned())?,
    ))
}

async fn branch_or_tag(git: &mut Git<'_, '_, '_>, name: &str) -> StepResult<Target> {
    let (branch, tag) = (Ref::Branch(name.to_owned()), Ref::Tag(name.to_owned()));
    let listing = git
        .query_remote(&[
            "ls-remote",
            "--heads",
            "--tags",
            "origin",
            &branch.name(),
            &tag.name(),
        ])
        .await?;
    let listed: Vec<&str> = listing.split(['\t', '\n']).collect();
    let found = [branch, tag]
        .into_iter()
        .find(|git_ref| listed.contains(&git_ref.name().as_str()));
    let found =
        found.ok_or_else(|| format!("The repository has no branch or tag named '{name}'."))?;
    Ok(Target::Tip(found))
}

async fn default_branch(git: &mut Git<'_, '_, '_>) -> StepResult<Target> {
    let listing = git
        .query_remote(&["ls-remote", "--symref", "origin", "HEAD"])
        .await?;
    let name = listing
        .lines()
        .find_map(|line| line.strip_prefix("ref: ")?.strip_suffix("\tHEAD"));
    let name = name.ok_or_else(|| "The repository has no default branch.".to_owned())?;
    Ok(Target::Tip(Ref::parse(name)?))
}

async fn fetch(git: &mut Git<'_, '_, '_>, inputs: &Inputs, target: &Target) -> StepResult {
    let all_history = inputs.depth.is_none();
    git.fetch(&target.refspecs(all_history, all_history || inputs.fetch_tags))
        .await?;

    // A branch or tag that was fetched by name may have moved since the event.
    if let Target::Pinned(git_ref, commit) = target {
        let local = git_ref.local_name();
        if git.resolve(&local).await?.as_ref() != Some(commit) {
            git.fetch(&[format!("+{commit}:{local}")]).await?;
        }
    }
    Ok(())
}

async fn switch_to(git: &mut Git<'_, '_, '_>, target: &Target) -> StepResult {
    let start = match target {
        Target::Commit(commit) => commit.clone(),
        Target::Tip(git_ref) | Target::Pinned(git_ref, _) => git_ref.local_name(),
    };
    match target {
        Target::Tip(Ref::Branch(branch)) | Target::Pinned(Ref::Branch(branch), _) => {
            git.run(&["checkout", "--force", "-B", branch, &start, "--"])
                .await
        }
        _ => {
            git.run(&["checkout", "--force", "--detach", &start, "--"])
                .await
        }
    }
}

async fn update_submodules(git: &mut Git<'_, '_, '_>, inputs: &Inputs) -> StepResult {
    let recursive = (inputs.submodules == Submodules::Recursive).then_some("--recursive");
    let depth = inputs.depth.map(|depth| format!("--depth={depth}"));
    let settings = match inputs.persist_credentials {
        true => format!(
            "git config --local gc.auto 0 && git config --local include.path \"${}\"",
            credentials::FILE_VARIABLE
        ),
        false => "git config --local gc.auto 0".to_owned(),
    };
    for (command, last) in [
        (&["submodule", "sync"][..], None),
        (
            &["submodule", "update", "--init", "--force"],
            depth.as_deref(),
        ),
        (&["submodule", "foreach"], Some(settings.as_str())),
    ] {
        let arguments: Vec<&str> = command
            .iter()
            .copied()
            .chain(recursive)
            .chain(last)
            .collect();
        git.run(&arguments).await?;
    }
    Ok(())
}

/// Whether this module stands in for the action.
pub fn serves(action: &ActionRef, _with: &Template) -> bool {
    action.is_checkout()
}
