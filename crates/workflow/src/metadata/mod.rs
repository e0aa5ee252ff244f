//! An action's `action.yml`.
