//! One message on each line of standard input and output. Every request passes the gate, as over
//! HTTP.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::{AbortHandle, abortable, join, select};
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::direct::reply_to;
use super::progress::QUEUE_LENGTH;
use crate::call::Exchange;
use crate::mcp::methods::Server;
use crate::mcp::protocol::reply::Reply;
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::ToolSet;

/// With this many requests running, no more input is read.
const MAX_RUNNING: usize = 1024;
/// How long running calls may go on once the input has ended.
const GRACE: Duration = Duration::from_secs(2);

/// As much of a message as this transport acts on itself.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MessagePreview {
    id: Value,
    method: String,
    params: Option<PreviewParams>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PreviewParams {
    request_id: Value,
    protocol_version: Value,
    client_info: Value,
}

impl PreviewParams {
    /// Returns the revision that the client is served after this `initialize`.
    fn revision(&self) -> Revision {
        // Gemini CLI needs the results of the oldest revision. Over HTTP it gets those by naming
        // none.
        let is_gemini = self.client_info["name"]
            .as_str()
            .is_some_and(|name| name.starts_with("gemini-cli"));
        if is_gemini {
            Revision::March2025
        } else {
            Revision::agreed(self.protocol_version.as_str())
        }
    }
}

/// `exchange` makes a request to the gate.
pub(crate) async fn serve<E: Exchange>(
    server: &Server,
    tools: &ToolSet,
    exchange: impl Fn() -> E,
) -> io::Result<()> {
    // A call that is cancelled must not leave half a line, so one writer takes whole ones.
    let (lines, mut queue) = mpsc::channel::<Vec<u8>>(QUEUE_LENGTH);
    let writing = async move {
        let mut output = tokio::io::stdout();
        while let Some(mut line) = queue.recv().await {
            line.push(b'\n');
            output.write_all(&line).await?;
            output.flush().await?;
        }
        Ok(())
    };
    let (read, written) = join(read(server, tools, exchange, lines), writing).await;
    read.and(written)
}

async fn read<E: Exchange>(
    server: &Server,
    tools: &ToolSet,
    exchange: impl Fn() -> E,
    output: mpsc::Sender<Vec<u8>>,
) -> io::Result<()> {
    let limit = tools.config().limits.request_bytes;
    let next = async |mut input| Some((next_line(&mut input, limit).await.transpose()?, input));
    let mut input = pin!(stream::unfold(BufReader::new(tokio::io::stdin()), next));
    let (mut running, mut handles) = (
        FuturesUnordered::new(),
        HashMap::<Value, AbortHandle>::new(),
    );
    let mut agreed = Revision::March2025;
    while let Some(line) = poll_fn(|cx| {
        while let Poll::Ready(Some(id)) = running.poll_next_unpin(cx) {
            handles.remove(&id);
        }
        if running.len() < MAX_RUNNING {
            input.poll_next_unpin(cx)
        } else {
            Poll::Pending
        }
    })
    .await
    {
        let line = line?;
        let MessagePreview { id, method, params } =
            serde_json::from_slice(&line).unwrap_or_default();
        match (&*method, params) {
            _ if line.trim_ascii().is_empty() => continue,
            ("notifications/cancelled", params) => {
                params
                    .and_then(|params| handles.remove(&params.request_id))
                    .iter()
                    .for_each(AbortHandle::abort);
                continue;
            }
            ("initialize", params) => agreed = params.unwrap_or_default().revision(),
            _ => {}
        }
        let (call, handle) = abortable(respond(server, exchange(), tools, line, agreed, &output));
        handles.extend((!id.is_null()).then(|| (id.clone(), handle)));
        running.push(call.map(|_| id));
    }
    select(pin!(running.count()), pin!(E::sleep(GRACE))).await;
    Ok(())
}

/// A line, of which no more than one byte past `limit` is kept.
async fn next_line(
    input: &mut (impl AsyncBufRead + Unpin),
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut rest) = (Vec::new(), Vec::new());
    if input
        .take((limit as u64).saturating_add(1))
        .read_until(b'\n', &mut line)
        .await?
        == 0
    {
        return Ok(None);
    }
    let mut has_ended = line.pop_if(|last| *last == b'\n').is_some() || line.len() <= limit;
    while !has_ended {
        rest.clear();
        has_ended =
            input.take(1 << 16).read_until(b'\n', &mut rest).await? == 0 || rest.ends_with(b"\n");
    }
    Ok(Some(line))
}

/// Answers one message, and sends its progress as it comes.
async fn respond<E: Exchange>(
    server: &Server,
    exchange: E,
    tools: &ToolSet,
    line: Vec<u8>,
    agreed: Revision,
    output: &mpsc::Sender<Vec<u8>>,
) {
    let limit = tools.config().limits.request_bytes;
    let reply = if line.len() > limit {
        let message = format!("the line is over the limit of {limit} bytes (`max_request_bytes`)");
        Some(Reply::error(
            413,
            None,
            &RpcError::new(Code::InvalidRequest, message),
        ))
    } else {
        reply_to(server, exchange, tools.clone(), line, agreed, Some(output)).await
    };
    if let Some(reply) = reply {
        // If the output has closed, the writer reports that.
        let _ = output.send(reply.into_line()).await;
    }
}
