//! Fetches a URL that a stranger has chosen, without letting it reach the server's own network.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use reqwest::redirect::Policy;
use url::Url;

const MAX_BYTES: usize = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);

/// Returns the body at `url`, whose host must have only public addresses. The error says what went
/// wrong.
pub(super) async fn fetch_public(url: &Url) -> Result<Vec<u8>, String> {
    fetch(url, is_public, TIMEOUT).await
}

async fn fetch(
    url: &Url,
    is_allowed: fn(IpAddr) -> bool,
    timeout: Duration,
) -> Result<Vec<u8>, String> {
    let fetching = async {
        let addresses = resolve(url).await;
        // Both cases have one message, so that nobody can find out which private names exist.
        if addresses.is_empty() || !addresses.iter().all(|address| is_allowed(address.ip())) {
            return Err("its host has no public address".to_owned());
        }
        download(url, &addresses)
            .await
            .map_err(|error| error.to_string())
    };
    tokio::time::timeout(timeout, fetching)
        .await
        .map_err(|_| format!("it did not arrive within {timeout:?}"))?
}

async fn resolve(url: &Url) -> Vec<SocketAddr> {
    let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else {
        return Vec::new();
    };
    let addresses = tokio::net::lookup_host(format!("{host}:{port}")).await;
    addresses.map(Iterator::collect).unwrap_or_default()
}

/// Connects only to `addresses`. A second DNS lookup, a proxy or a redirect could lead elsewhere.
async fn download(
    url: &Url,
    addresses: &[SocketAddr],
) -> Result<Vec<u8>, Box<dyn Error + Send + Sync>> {
    let client = reqwest::Client::builder()
        .resolve_to_addrs(url.host_str().unwrap_or_default(), addresses)
        .no_proxy()
        .redirect(Policy::none())
        .user_agent(concat!("webmcp/", env!("CARGO_PKG_VERSION")))
        .build()?;
    let request = client.get(url.clone()).header("accept", "application/json");
    let mut response = request.send().await?;
    if response.status() != 200 {
        return Err(format!("its server answered {}", response.status()).into());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_BYTES {
            return Err(format!("it is larger than {MAX_BYTES} bytes").into());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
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

    async fn fetch_mock(response: String, timeout: Duration) -> Result<Vec<u8>, String> {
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
                fetch_public(&url).await.unwrap_err(),
                "its host has no public address"
            );
        }
        assert_eq!(trap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[tokio::test]
    async fn a_small_body_is_fetched() {
        let response = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}".to_owned();
        assert_eq!(fetch_mock(response, TIMEOUT * 10).await.unwrap(), b"{}");
    }

    #[tokio::test]
    async fn a_redirect_is_not_followed() {
        let (trap, port) = trap();
        let response = format!(
            "HTTP/1.1 302 Found\r\nlocation: http://127.0.0.1:{port}/\r\ncontent-length: 0\r\n\r\n"
        );
        assert_eq!(
            fetch_mock(response, TIMEOUT * 10).await.unwrap_err(),
            "its server answered 302 Found"
        );
        assert_eq!(trap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[tokio::test]
    async fn a_large_or_slow_body_is_refused() {
        let unfinished = |length| format!("HTTP/1.1 200 OK\r\n\r\n{}", " ".repeat(length));
        let large = fetch_mock(unfinished(MAX_BYTES + 1), TIMEOUT * 10).await;
        assert!(large.unwrap_err().contains("larger than"));
        let slow = fetch_mock(unfinished(1), Duration::from_millis(300)).await;
        assert!(slow.unwrap_err().contains("did not arrive"));
    }
}
