//! Actions and Node.js, which an agent gets through the server.
