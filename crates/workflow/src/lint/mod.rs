//! What would break if a valid workflow moved from GitHub to Crosscheck.
