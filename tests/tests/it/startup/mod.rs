//! What start-up refuses, and what it reports.

mod catalogue;
mod directories;
mod drift;
mod guards;
mod refusals;
