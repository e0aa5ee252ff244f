//! Reads users' files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crosscheck_workflow::MAX_FILE_BYTES;

/// At most one byte past the limit, which is enough for a parser to refuse the file.
pub fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    let mut source = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_BYTES as u64 + 1);
    file.read_to_end(&mut source)?;
    Ok(source)
}
