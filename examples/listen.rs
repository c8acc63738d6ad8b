//! Where every example listens.

use std::io;
use std::net::TcpListener;

/// Binds 127.0.0.1 on `PORT`, or on 3000, and says where to go.
pub(crate) fn listen(page: &str) -> io::Result<TcpListener> {
    let port = std::env::var("PORT").unwrap_or_else(|_| "3000".to_owned());
    let listener = TcpListener::bind(format!("127.0.0.1:{port}")).map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot listen on port {port}: {error}; set another in PORT"),
        )
    })?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    println!("In a browser:    http://{address}{page}\nFor MCP clients: http://{address}/mcp");
    Ok(listener)
}
