use sha2::{Digest, Sha256};

use crate::harness::Machine;

/// Each file holds its own path.
const TREE: &str = "mkdir -p a/deep a.b b .hidden $OUT/outside
              for file in z.lock a/x.lock a/deep/y.lock a/B.txt a.b/w.lock b/{1}.txt .hidden/.lock; do
                printf $file > $file
              done
              printf outside > $OUT/outside/o.lock; ln -s $OUT/outside linked; ln -s nowhere broken.lock";

fn digest(files: &str) -> String {
    let digests = files.split(' ').flat_map(Sha256::digest);
    match files {
        "" => String::new(),
        _ => hex::encode(Sha256::digest(Vec::from_iter(digests))),
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn patterns_select_files_in_githubs_order() {
    let locks = ".hidden/.lock a/deep/y.lock a/x.lock a.b/w.lock";
    let cases = [
        ("'**/*.lock'", &*format!("{locks} z.lock")),
        (
            "'--follow-symbolic-links', '**/*.lock'",
            &format!("{locks} outside z.lock"),
        ),
        ("'z.lock', './a/x.lock', 'z.lock'", "z.lock a/x.lock"),
        ("'z.lock', 'a/x.lock', '*.none'", "a/x.lock z.lock"),
        ("'a'", "a/B.txt a/deep/y.lock a/x.lock"),
        ("'[z].lock/**', 'a/x.lock'", "z.lock a/x.lock"),
        ("'[.][.]/[.][.]/[.][.]/outside'", ""),
        ("'a/*/'", "a/deep/y.lock"),
        ("'a/**', '!**/*.lock', 'a/x.*'", "a/B.txt a/x.lock"),
        ("'a', '!a/deep'", "a/B.txt a/x.lock"),
        ("'?/{1}.tx[st]'", "b/{1}.txt"),
        ("format('{0}/z.lock', github.workspace)", "z.lock"),
        ("format('{0}/outside/*', env.OUT)", ""),
        ("'*.LOCK', '*.{lock,txt}', 'z.lock/', 'linked', ''", ""),
    ];
    let calls = cases.map(|(arguments, _)| format!("echo =${{{{ hashFiles({arguments}) }}}}"));
    let job = format!(
        "steps:\n          - run: |\n              {TREE}\n          - run: {}",
        calls.join("; ")
    );
    let ran = Machine::new().run(&job).await.passed();
    assert_eq!(ran.printed(2).lines().count(), cases.len());
    for (line, (arguments, files)) in ran.printed(2).lines().zip(cases) {
        assert_eq!(line[1..], digest(files), "{arguments}");
    }
}

#[tokio::test]
async fn mistakes_are_named() {
    for (arguments, message) in [
        ("'../*'", "in '../*': `..` is not allowed"),
        ("'--deep', 'a'", "'--deep' is no option"),
    ] {
        let job = format!("steps: [{{run: 'true', if: \"hashFiles({arguments})\"}}]");
        Machine::new().run(&job).await.failed_with(message);
    }
}
