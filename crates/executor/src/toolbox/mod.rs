//! Actions and Node.js, kept on the machine for all of its slots.
