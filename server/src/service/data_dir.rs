//! The data folder, which one server has to itself.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use secrecy::{ExposeSecret, SecretString};

use crate::http::new_token;

pub const ADMIN_TOKEN_FILE: &str = "admin-token";
pub const ENCRYPTION_KEY_FILE: &str = "encryption-key";
pub const JOIN_TOKEN_FILE: &str = "join-token";

pub struct DataDir {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl DataDir {
    pub fn lock(path: PathBuf) -> anyhow::Result<Self> {
        let shown = path.display();
        let advice =
            || format!("cannot write to {shown}; set CROSSCHECK_DATA_DIR to another folder");
        create_private(&path).with_context(advice)?;
        let lock = File::create(path.join("lock")).with_context(advice)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                bail!("another server is using {shown}; stop it, or set CROSSCHECK_DATA_DIR")
            }
            Err(TryLockError::Error(error)) => Err(error).with_context(advice),
        }
    }

    pub fn folder(&self, name: &str) -> anyhow::Result<PathBuf> {
        let path = self.path.join(name);
        create_private(&path).with_context(|| format!("cannot create {}", path.display()))?;
        Ok(path)
    }

    /// The given token, or else the one in the file `name`, which is generated once.
    pub fn token(&self, given: Option<SecretString>, name: &str) -> anyhow::Result<SecretString> {
        if let Some(token) = given {
            return Ok(token.expose_secret().trim().into());
        }
        let path = self.path.join(name);
        let shown = path.display();
        if !path.exists() {
            let token = new_token(&format!("cc{}", name.split('-').next().unwrap_or(name)));
            (self.write_secret(&path, &token)).with_context(|| format!("cannot write {shown}"))?;
        }
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {shown}"))?;
        ensure!(
            !text.trim().is_empty(),
            "{shown} is empty; delete it to get a new token"
        );
        Ok(text.trim().into())
    }

    /// A temporary file has mode 600, and appears under its name only once it is whole.
    fn write_secret(&self, path: &Path, secret: &str) -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
        writeln!(file, "{secret}")?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }
}

fn create_private(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}
