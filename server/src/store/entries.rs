//! What jobs upload: artifacts and caches alike.
