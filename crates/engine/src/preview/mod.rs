//! What a run would do, as far as that is known without running it.
