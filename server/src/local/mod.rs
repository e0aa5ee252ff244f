//! `crosscheck plan` and `crosscheck run`: the service's engine, on the repository at hand.
