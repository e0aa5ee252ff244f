//! When scheduled workflows are next due.
