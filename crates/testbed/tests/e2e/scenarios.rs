//! The scenarios in `../shared/scenarios`, through the server and an agent.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;
use testbed::Run;

use crate::story::Story;

/// A `.txtar` file: a comment, then sections that each start with a line `-- NAME --`.
fn sections(text: &str) -> BTreeMap<&str, String> {
    let mut sections = BTreeMap::<&str, String>::new();
    let mut current = "";
    for line in text.lines() {
        match line
            .strip_prefix("-- ")
            .and_then(|it| it.strip_suffix(" --"))
        {
            Some(name) => current = name,
            None => *sections.entry(current).or_default() += &format!("{line}\n"),
        }
    }
    sections.remove("");
    sections
}

/// A scenario's arguments for `crosscheck run`.
#[derive(Default)]
struct Args<'a> {
    event: Option<&'a str>,
    inputs: Vec<&'a str>,
    /// The command that stores each, and its `K=V`.
    values: Vec<(&'static str, &'a str)>,
}

impl<'a> Args<'a> {
    fn parse(text: &'a str) -> Self {
        let (mut args, mut words) = (Self::default(), text.split_whitespace());
        while let Some(word) = words.next() {
            match word {
                "--input" => args.inputs.extend([word, words.next().unwrap()]),
                "-s" => args.values.push(("secret", words.next().unwrap())),
                "--var" => args.values.push(("variable", words.next().unwrap())),
                _ if word.starts_with('-') => panic!("a server has nothing like `{word}`"),
                _ => args.event = Some(word),
            }
        }
        args
    }
}

/// Commits the files, causes the event, and returns the finished runs with their jobs.
async fn play(story: &Story, files: &[(&str, &str)], args: Args<'_>) -> Vec<Run> {
    let repo = story.repo.full_name();
    // A repository is known from its first delivery.
    story.outcome(&story.repo.event("ping", json!({}))).await;
    for (command, pair) in args.values {
        let (name, value) = pair.split_once('=').unwrap();
        story
            .crosscheck(&[command, "set", name, "--repo", repo, "--value", value])
            .await;
    }
    let push = story.commit("main", files).await;
    match args.event.unwrap_or("push") {
        "push" => drop(story.outcome(&push).await),
        "workflow_dispatch" => {
            let is_dispatched = |(path, text): &&(&str, &str)| {
                path.starts_with(".github/workflows/") && text.contains("workflow_dispatch")
            };
            let (path, _) = files.iter().find(is_dispatched).unwrap();
            story
                .crosscheck(&[&["dispatch", path, "--repo", repo], &args.inputs[..]].concat())
                .await;
        }
        other => panic!("no scenario has had the event `{other}` yet"),
    }
    let mut runs = Vec::new();
    for run in story.all_finished(push.head_sha()).await {
        runs.push(story.api.get(&format!("/runs/{}", run.id)).await.unwrap());
    }
    runs
}

#[tokio::test(flavor = "multi_thread")]
async fn scenarios_behave_as_on_github() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/scenarios");
    let Ok(entries) = fs::read_dir(folder) else {
        return println!("skipped: ../shared/scenarios is absent");
    };
    let mut story = Story::without_agents().await;
    story
        .start_agent("box", &["--slots", "4", "--label", "ubuntu-latest"])
        .await
        .unwrap();

    let paths = entries.map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "txtar")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let sections = sections(&text);
        let lines = |section| {
            sections
                .get(section)
                .map_or(Vec::new(), |it| it.lines().collect())
        };
        let files = sections
            .iter()
            .filter(|(path, _)| !path.starts_with("expect.") && **path != "args");
        let files: Vec<_> = files.map(|(path, text)| (*path, text.as_str())).collect();
        let repository = format!("acme/{name}");
        story.repo = story
            .github
            .create_repository(&repository, github_sim::Visibility::Public)
            .await
            .unwrap();
        fs::write(story.folder().join("trace"), "").unwrap();
        let args = sections.get("args").map_or("", String::as_str);
        let runs = play(&story, &files, Args::parse(args)).await;

        let mut output = String::new();
        for job in runs.iter().flat_map(|run| &run.jobs) {
            output += &story.api.log(job).await.unwrap();
            output += job.reason.as_deref().unwrap_or_default();
        }
        let mut trace = lines("expect.trace");
        trace.sort();
        assert_eq!(story.trace(), trace, "{name}: {output}");
        let has_failed = runs
            .iter()
            .any(|run| run.conclusion.as_deref() == Some("failure"));
        assert_eq!(
            has_failed,
            lines("expect.exit") == ["1"],
            "{name}: {output}"
        );
        assert!(
            lines("expect.shown").iter().all(|it| output.contains(it)),
            "{name}: {output}"
        );
        assert!(
            !lines("expect.hidden").iter().any(|it| output.contains(it)),
            "{name}: {output}"
        );
    }
}
