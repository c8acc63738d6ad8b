//! What the usual middleware of both frameworks rests on.

use std::time::Duration;

#[derive(Clone)]
pub(crate) struct User;

/// Takes a millisecond, as a database might. It blocks a thread, since tokio's timer would round that up to two.
pub(crate) async fn find_user(token: &[u8]) -> Result<User, ()> {
    tokio::task::spawn_blocking(|| std::thread::sleep(Duration::from_millis(1)))
        .await
        .map_err(drop)?;
    if token == b"Bearer token" {
        Ok(User)
    } else {
        Err(())
    }
}

/// Formats every span and event of a request, and throws the lines away.
pub(crate) fn log_to_nowhere() {
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(std::io::sink)
        .init();
}
