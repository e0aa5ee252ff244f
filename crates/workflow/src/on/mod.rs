//! What a workflow's `on` holds beside filters: schedules, and the inputs of a dispatch.
