//! Editing the config's text.

use crosscheck_policy::{AdoptError, adopt};

fn edit(config: &str, file: &str) -> Result<Option<String>, AdoptError> {
    let edited = adopt(config.as_bytes(), &format!(".github/workflows/{file}"))?;
    Ok(edited.map(|bytes| String::from_utf8(bytes).unwrap()))
}

/// In each case, `«…»` is what must be added and `‹…›` what must go.
const CASES: &[&str] = &[
    "«workflows:\n  own:\n    - ci.yml\n»",
    "# Ours.\n---\n«workflows:\n  own:\n    - ci.yml\n»",
    "\ngate: {require: [a]} # why«\nworkflows:\n  own:\n    - ci.yml\n»",
    "{«workflows: {own: [ci.yml]}»}\n",
    "workflows: # later«\n  own:\n    - ci.yml»\ngate:\n",
    "workflows:«\n    own:\n      - ci.yml»\n    # Never.\n    observe: '*'\n",
    "workflows: { «own: [ci.yml], »observe: é.yml }\n",
    "workflows:\n  own: # none yet«\n    - ci.yml»\n  shadow: a.yml\n",
    "workflows:\n  own: «[»'a*'«, ci.yml]» # why\n",
    "workflows:\n  own: [«ci.yml»]\n",
    "workflows:\n  own: [\n    \"a.yml\"«, ci.yml», # why\n  ]\n",
    "workflows:\n  own:\n  - a.yml # why«\n  - ci.yml»\n\n  # Next.\n  observe: b.yml",
    "workflows:\n  own:\n    - a.yml«\n    - ci.yml»",
    "workflows:\n  own: '*'\n  shadow: ‹ci.yml›«[]»\n",
    "workflows:\n  own: '*'\n  shadow: [‹ci.yml, ›a.yml]\n  observe: [b.yml‹, 'ci.yml'›]\n",
    "workflows:\n  own: '*'\n  shadow: [‹\n    ci.yml,›\n    a.yml\n  ]\n",
    "workflows:\n  own: '*'\n  shadow:\n    - a.yml‹\n    - ./.github/workflows/ci.yml›\n",
    "workflows:\n  observe:\n    ‹- ci.yml ›# why\n  own: [a.yml«, ci.yml»]\n",
];

fn without(case: &str, [open, close]: [char; 2]) -> String {
    let kept = case.split([open, close]).step_by(2).collect::<String>();
    kept.replace(['«', '»', '‹', '›'], "")
}

#[test]
fn only_the_name_moves_and_a_second_time_nothing_does() {
    for case in CASES {
        let windows = format!("\u{feff}{}", case.replace('\n', "\r\n"));
        let has_lines = without(case, ['«', '»']).contains('\n');
        for case in [case, windows.as_str()]
            .iter()
            .take(1 + usize::from(has_lines))
        {
            let (before, after) = (without(case, ['«', '»']), without(case, ['‹', '›']));
            let edited = edit(&before, "ci.yml").map_err(|error| error.to_string());
            assert_eq!(edited, Ok(Some(after.clone())), "{before:?}");
            assert_eq!(edit(&after, "ci.yml").unwrap(), None);
        }
    }
}

#[test]
fn an_odd_name_is_quoted_and_stands_for_itself_alone() {
    let edited = edit("workflows: {own: [], observe: '*'}", "it's [a].yml");
    assert_eq!(
        edited.unwrap().unwrap(),
        "workflows: {own: ['it''s [[]a[]].yml'], observe: '*'}"
    );
}

#[test]
fn an_edit_that_would_change_anything_else_is_refused() {
    for config in [
        "workflows:\n  own: &all [a.yml]\nnever-bypass: *all",
        "workflows:\n  shadow: &all [a.yml]\n  own: *all",
        "gate:\n...\n",
    ] {
        let error = edit(config, "ci.yml").unwrap_err().to_string();
        assert!(
            error.contains("list `ci.yml` under `workflows.own`"),
            "{error}"
        );
    }
    assert!(matches!(
        edit("own: a", "ci.yml"),
        Err(AdoptError::Invalid(_))
    ));
}
