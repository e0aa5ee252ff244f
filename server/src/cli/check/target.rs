//! From a path on the command line to the files that it means.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use crosscheck_policy::{CONFIG_FOLDER, CONFIG_PATH, is_misnamed_config};
use crosscheck_workflow::{FOLDERS, is_workflow_path};

/// Some files of one repository.
pub struct Target {
    /// For files outside any repository, their folder.
    pub root: PathBuf,
    /// Paths from the root.
    pub files: BTreeSet<String>,
    /// What leads from the current folder to the root, to go before a path in a message.
    prefix: PathBuf,
}

impl Target {
    /// The repository around the current folder. Its paths are shown from its root.
    pub fn current() -> Result<Self> {
        let here = env::current_dir()?;
        let root = root_of(&here).context("this folder is in no repository; name a file")?;
        Ok(Self {
            prefix: PathBuf::new(),
            ..Self::at(root)?
        })
    }

    pub fn at(path: &Path) -> Result<Self> {
        let is_folder = fs::metadata(path)?.is_dir();
        // A file keeps its own name and place, even if it is a link.
        let path = std::path::absolute(path)?;
        let folder = path.parent().filter(|_| !is_folder).unwrap_or(&path);
        let folder = folder.canonicalize()?;
        let root = root_of(&folder).unwrap_or(&folder).to_owned();
        let inside = slashes(folder.strip_prefix(&root)?);
        let files = match path.file_name().filter(|_| !is_folder) {
            Some(name) => BTreeSet::from([join(&inside, name)]),
            None => files_under(&root, &inside)?,
        };
        let here = env::current_dir().unwrap_or_default();
        Ok(Self {
            prefix: root.strip_prefix(here).unwrap_or(&root).to_owned(),
            root,
            files,
        })
    }

    /// How a message names the file at a path from the root.
    pub fn show(&self, path: &str) -> String {
        self.prefix.join(path).to_string_lossy().into_owned()
    }
}

/// The workflows and config of a repository, a config by a wrong name included.
pub fn repository_files(root: &Path) -> Result<BTreeSet<String>> {
    let mut files = BTreeSet::new();
    for folder in FOLDERS.into_iter().chain([CONFIG_FOLDER]) {
        files.extend(list(root, folder.trim_end_matches('/'))?);
    }
    files.retain(|it| is_workflow_path(it) || it == CONFIG_PATH || is_misnamed_config(it));
    Ok(files)
}

fn root_of(folder: &Path) -> Option<&Path> {
    let marks = || FOLDERS.into_iter().chain([CONFIG_PATH, ".git"]);
    (folder.ancestors()).find(|folder| marks().any(|mark| folder.join(mark).exists()))
}

/// The repository's own files in or below a folder, or else the YAML files in that folder.
fn files_under(root: &Path, folder: &str) -> Result<BTreeSet<String>> {
    let mut files = repository_files(root)?;
    files.retain(|file| Path::new(file).starts_with(folder));
    let is_repository = folder.is_empty() && root_of(root).is_some();
    if files.is_empty() && !is_repository {
        files.extend(list(root, folder)?);
        files.retain(|file| file.ends_with(".yml") || file.ends_with(".yaml"));
        ensure!(!files.is_empty(), "it holds no `.yml` or `.yaml` file");
    }
    let [github, crosscheck] = FOLDERS;
    ensure!(
        !files.is_empty(),
        "there is no workflow in {github} or {crosscheck}"
    );
    Ok(files)
}

/// The paths of the plain files in a folder, which may be absent.
fn list(root: &Path, folder: &str) -> Result<Vec<String>> {
    let entries = match fs::read_dir(root.join(folder)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let entries = entries.with_context(|| format!("cannot list {folder}"))?;
    let files = entries.iter().filter(|entry| entry.path().is_file());
    Ok(files.map(|it| join(folder, &it.file_name())).collect())
}

fn join(folder: &str, name: &OsStr) -> String {
    slashes(&Path::new(folder).join(name))
}

fn slashes(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(OsStr::to_string_lossy).collect();
    parts.join("/")
}
