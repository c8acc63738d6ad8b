//! Fetches a URL that a stranger has chosen, without letting it reach the server's own network.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{Either, select};
use http_body_util::{BodyExt, Empty, LengthLimitError, Limited};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_native_tls::{TlsConnector, native_tls};
use url::{Position, Url};

const MAX_BYTES: usize = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);

/// Why a URL could not be fetched.
#[derive(Debug)]
pub(super) struct FetchError {
    /// The error and all of its sources.
    pub(super) cause: String,
    /// Whether the server has said that nothing is at this URL.
    pub(super) is_gone: bool,
}

impl FetchError {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            is_gone: false,
        }
    }
}

impl<E: Error> From<E> for FetchError {
    fn from(error: E) -> Self {
        Self::new(with_sources(&error))
    }
}

fn with_sources(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |error| (*error).source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

/// Returns the body at `url`, whose host must have only public addresses.
pub(super) async fn fetch_public(url: &Url) -> Result<Bytes, FetchError> {
    fetch(url, is_public, TIMEOUT).await
}

async fn fetch(
    url: &Url,
    is_allowed: fn(IpAddr) -> bool,
    timeout: Duration,
) -> Result<Bytes, FetchError> {
    let fetching = async {
        let addresses = resolve(url).await;
        // Both cases have one message, so that nobody can find out which private names exist.
        if addresses.is_empty() || !addresses.iter().all(|address| is_allowed(address.ip())) {
            return Err(FetchError::new("its host has no public address"));
        }
        // A second DNS lookup, a proxy or a redirect could lead to another address.
        let socket = TcpStream::connect(&*addresses).await?;
        if url.scheme() == "http" {
            return get(url, socket).await;
        }
        // This is the system's TLS library. rustls would need one of its crypto providers turned
        // on, and panics in an app that has turned on the other one.
        let connector = TlsConnector::from(native_tls::TlsConnector::new()?);
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        get(url, connector.connect(host, socket).await?).await
    };
    tokio::time::timeout(timeout, fetching)
        .await
        .map_err(|_| FetchError::new(format!("it did not arrive within {timeout:?}")))?
}

async fn resolve(url: &Url) -> Vec<SocketAddr> {
    let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else {
        return Vec::new();
    };
    match tokio::net::lookup_host(format!("{host}:{port}")).await {
        Ok(addresses) => addresses.collect(),
        Err(error) => {
            tracing::warn!(target: "webmcp", host, cause = %error, "the host of a client's metadata document cannot be looked up");
            Vec::new()
        }
    }
}

/// Sends one GET request over an open connection.
async fn get(url: &Url, socket: impl AsyncRead + AsyncWrite + Unpin) -> Result<Bytes, FetchError> {
    let request = ::http::Request::get(&url[Position::BeforePath..])
        .header("host", url.authority())
        .header("accept", "application/json")
        .header("user-agent", concat!("webmcp/", env!("CARGO_PKG_VERSION")))
        .body(Empty::<Bytes>::new())?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
    let reading = pin!(async { read(sender.send_request(request).await?).await });
    match select(reading, connection).await {
        Either::Left((body, _)) => body,
        // The response, or the connection's error, is still to be read.
        Either::Right((_, reading)) => reading.await,
    }
}

async fn read(response: ::http::Response<hyper::body::Incoming>) -> Result<Bytes, FetchError> {
    let status = response.status();
    if status != 200 {
        return Err(FetchError {
            cause: format!("its server answered {status}"),
            is_gone: status == 404 || status == 410,
        });
    }
    match Limited::new(response.into_body(), MAX_BYTES)
        .collect()
        .await
    {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(FetchError::new(format!(
            "it is larger than {MAX_BYTES} bytes"
        ))),
        Err(error) => Err(FetchError::new(with_sources(&*error))),
    }
}

/// Returns true for a unicast address on the internet that has no special purpose (RFC 6890).
fn is_public(address: IpAddr) -> bool {
    let is_unicast = match address {
        IpAddr::V4(address) => !address.is_multicast(),
        // Only 2000::/3 is allocated. Outside it are several ways to write an IPv4 address.
        IpAddr::V6(address) => (0x2000..0x4000).contains(&address.segments()[0]),
    };
    is_unicast && !iprfc::RFC6890.contains(&address)
}

#[cfg(test)]
mod tests {
    use std::io::{ErrorKind, Read, Write};
    use std::net::TcpListener;

    use super::*;

    /// Starts a server that sends `response` once, and then waits for the client to hang up.
    fn mock(response: String) -> Url {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/client.json", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            let _ = stream.write_all(response.as_bytes());
            let _ = stream.read_to_end(&mut Vec::new());
        });
        url.parse().unwrap()
    }

    /// Returns a listener that nobody may connect to, and its port.
    fn trap() -> (TcpListener, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        (listener, port)
    }

    async fn fetch_mock(response: String, timeout: Duration) -> Result<Bytes, FetchError> {
        fetch(&mock(response), |address| address.is_loopback(), timeout).await
    }

    #[test]
    fn only_public_addresses_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.1 \
            192.168.0.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 \
            ::ffff:10.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fe80::1 ff02::1";
        for address in private.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["1.1.1.1", "172.32.0.1", "2606:4700::1111"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[tokio::test]
    async fn a_private_host_is_refused_before_any_connection() {
        let (trap, port) = trap();
        for host in ["localhost", "127.0.0.1", "[::ffff:127.0.0.1]"] {
            let url = format!("https://{host}:{port}/client.json")
                .parse()
                .unwrap();
            assert_eq!(
                fetch_public(&url).await.unwrap_err().cause,
                "its host has no public address"
            );
        }
        assert_eq!(trap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[tokio::test]
    async fn a_small_body_is_fetched() {
        let response = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}".to_owned();
        assert_eq!(fetch_mock(response, TIMEOUT * 10).await.unwrap(), "{}");
    }

    #[tokio::test]
    async fn a_redirect_is_not_followed() {
        let (trap, port) = trap();
        let response = format!(
            "HTTP/1.1 302 Found\r\nlocation: http://127.0.0.1:{port}/\r\ncontent-length: 0\r\n\r\n"
        );
        assert_eq!(
            fetch_mock(response, TIMEOUT * 10).await.unwrap_err().cause,
            "its server answered 302 Found"
        );
        assert_eq!(trap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[tokio::test]
    async fn only_404_and_410_mean_that_the_document_is_gone() {
        for (status, is_gone) in [(404, true), (410, true), (403, false), (503, false)] {
            let response = format!("HTTP/1.1 {status} No\r\nconnection: close\r\n\r\n");
            assert_eq!(
                fetch_mock(response, TIMEOUT * 10)
                    .await
                    .unwrap_err()
                    .is_gone,
                is_gone
            );
        }
    }

    #[tokio::test]
    async fn an_error_has_its_whole_cause() {
        let response = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\nno size\r\n";
        let error = fetch_mock(response.to_owned(), TIMEOUT * 10)
            .await
            .unwrap_err();
        assert!(
            error
                .cause
                .contains("body from connection: Invalid chunk size"),
            "{error:?}"
        );
    }

    #[tokio::test]
    async fn https_is_never_fetched_as_plain_text() {
        let mut url = mock("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}".to_owned());
        url.set_scheme("https").unwrap();
        assert!(
            fetch(&url, |address| address.is_loopback(), TIMEOUT * 10)
                .await
                .is_err()
        );
    }

    #[tokio::test]
    async fn a_large_or_slow_body_is_refused() {
        let unfinished = |length| format!("HTTP/1.1 200 OK\r\n\r\n{}", " ".repeat(length));
        let large = fetch_mock(unfinished(MAX_BYTES + 1), TIMEOUT * 10).await;
        assert!(large.unwrap_err().cause.contains("larger than"));
        let slow = fetch_mock(unfinished(1), Duration::from_millis(300)).await;
        assert!(slow.unwrap_err().cause.contains("did not arrive"));
    }
}
