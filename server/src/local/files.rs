//! The workflow files of the working tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, ensure};
use crosscheck_workflow::FOLDERS;

use crate::disk::read_source;

pub struct Files {
    /// By their paths from the repository's root, unless they lie outside it.
    contents: BTreeMap<String, Vec<u8>>,
    /// Those that the event is put to. The rest can still be called.
    pub chosen: BTreeSet<String>,
    /// Those that were named one by one.
    pub named: BTreeSet<String>,
}

impl Files {
    pub fn read(root: &Path, wanted: &[PathBuf]) -> anyhow::Result<Self> {
        let mut files = Self {
            contents: BTreeMap::new(),
            chosen: BTreeSet::new(),
            named: BTreeSet::new(),
        };
        let folders = FOLDERS.map(|folder| root.join(folder));
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            files.add_folder(root, folder)?;
        }
        if wanted.is_empty() {
            files.chosen.extend(files.contents.keys().cloned());
        }
        for given in wanted {
            let mut places = [Path::new(""), root]
                .into_iter()
                .chain(folders.iter().map(|it| &**it));
            let found = places.find_map(|place| real_path(&place.join(given)).ok());
            let path = found.with_context(|| format!("{} does not exist", given.display()))?;
            if path.is_dir() {
                let added = files.add_folder(root, &path)?;
                ensure!(
                    !added.is_empty(),
                    "{} has no .yml or .yaml file",
                    given.display()
                );
                files.chosen.extend(added);
            } else {
                let added = files.add(root, &path)?;
                files.chosen.insert(added.clone());
                files.named.insert(added);
            }
        }
        ensure!(
            !files.chosen.is_empty(),
            "{} has no workflow in {}",
            root.display(),
            FOLDERS.join(" or ")
        );
        Ok(files)
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.contents.get(path).map(Vec::as_slice)
    }

    fn add_folder(&mut self, root: &Path, folder: &Path) -> anyhow::Result<Vec<String>> {
        let list = || fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect();
        let paths: io::Result<Vec<_>> = list();
        let paths = paths.with_context(|| format!("cannot read {}", folder.display()))?;
        let is_yaml = |path: &Path| {
            path.extension()
                .is_some_and(|it| it == "yml" || it == "yaml")
        };
        let files = paths.iter().filter(|path| is_yaml(path) && path.is_file());
        files.map(|path| self.add(root, path)).collect()
    }

    fn add(&mut self, root: &Path, path: &Path) -> anyhow::Result<String> {
        let bytes = read_source(path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path
            .strip_prefix(root)
            .unwrap_or(path)
            .display()
            .to_string();
        self.contents.insert(name.clone(), bytes);
        Ok(name)
    }
}

/// A file keeps its own name, even if it is a link.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.metadata()?.is_dir(), path.parent(), path.file_name()) {
        (false, Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}
