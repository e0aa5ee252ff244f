//! Artifacts of runs.
