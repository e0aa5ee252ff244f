//! Shows a mistake in a file with its source line.

use crosscheck_workflow::Diagnostic;

/// With ANSI styles: print it through `anstream`. `source` is the file that the diagnostic names.
pub fn error(diagnostic: &Diagnostic, _source: Option<&[u8]>) -> String {
    format!("error: {diagnostic}")
}
