//! What start-up refuses, and what it reports.

mod catalogue;
mod changes;
mod directories;
mod drift;
mod guards;
mod refusals;
