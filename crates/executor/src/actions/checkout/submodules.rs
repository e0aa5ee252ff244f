//! Submodules, which git fetches from their own hosts.

use super::credentials::FILE_VARIABLE;
use super::git::Git;
use super::inputs::{Persistence, Submodules};
use crate::error::StepResult;

/// Give `git submodule foreach`, whose command a shell reads, the setting that turns the host's
/// SSH addresses into ones that the token can open.
pub const TWIN_VARIABLES: [&str; 2] = ["CROSSCHECK_GIT_TWIN_KEY", "CROSSCHECK_GIT_TWIN_VALUE"];

pub async fn update(git: &mut Git<'_, '_, '_>) -> StepResult {
    let inputs = git.inputs;
    let recursive = match inputs.submodules {
        Submodules::None => return Ok(()),
        Submodules::Direct => None,
        Submodules::Recursive => Some("--recursive"),
    };
    let depth = inputs.depth.map(|depth| format!("--depth={depth}"));
    let mut settings = vec!["gc.auto 0".to_owned()];
    if inputs.persistence != Persistence::None {
        let [key, value] = TWIN_VARIABLES;
        settings.push(format!("include.path \"${FILE_VARIABLE}\""));
        settings.extend(
            inputs
                .ssh_twin()
                .map(|_| format!("\"${key}\" \"${value}\"")),
        );
    }
    let set = |setting| format!("git config --local --replace-all {setting}");
    let script = settings.iter().map(set).collect::<Vec<_>>().join(" && ");
    for (command, last) in [
        (&["submodule", "sync"][..], None),
        (
            &["submodule", "update", "--init", "--force"],
            depth.as_deref(),
        ),
        (&["submodule", "foreach"], Some(script.as_str())),
    ] {
        let arguments = command.iter().copied().chain(recursive).chain(last);
        git.run(&arguments.collect::<Vec<_>>()).await?;
    }
    Ok(())
}
