//! The recipes of the manual that the fixture runs. A test checks that the manual has each file's text.

pub mod limit_actix;
pub mod limit_axum;
pub mod metrics;
pub mod trace;
