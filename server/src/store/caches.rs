//! Cache entries of repositories.
