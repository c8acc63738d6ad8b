//! What holds for any input.

mod messages;
