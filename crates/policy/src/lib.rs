//! A repository's `.crosscheck/config.yml`, and what it decides. No I/O.

mod adopt;
mod config;
mod layout;
mod mode;
mod patterns;
mod unmatched;

pub use adopt::{AdoptError, adopt};
pub use config::{CONFIG_FOLDER, CONFIG_PATH, Config, is_always_own, is_misnamed_config};
pub use mode::{Mode, UnknownMode};
pub use unmatched::unmatched_names;
