//! `packages.test.js` puts the programs of the README and the walk-through in `bin`.
