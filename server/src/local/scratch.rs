//! The folder that holds all that one command makes.

use std::path::{Path, PathBuf};

use anyhow::Context;
use crosscheck_executor::os;

/// It is removed when dropped, even if jobs have left read-only folders in it.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> anyhow::Result<Self> {
        let create = || {
            let mut builder = tempfile::Builder::new();
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            let folder = builder
                .prefix("crosscheck-")
                .permissions(private)
                .tempdir()?;
            let scratch = Self(os::real_folder(&folder.keep())?);
            // `TMPDIR` may lie within the working tree.
            std::fs::write(scratch.0.join(".gitignore"), "*\n").map(|()| scratch)
        };
        create().with_context(|| format!("cannot write to {}", std::env::temp_dir().display()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = os::remove_folder(&self.0) {
            anstream::eprintln!("warning: cannot remove {}: {error}", self.0.display());
        }
    }
}
