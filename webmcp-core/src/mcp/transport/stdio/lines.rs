//! Reads and writes the lines of standard input and output, each on a thread of its own.
//!
//! Tokio's `stdin` is not used, because a read that is waiting there keeps the runtime from
//! shutting down.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::thread;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

use crate::json::without_byte_order_mark;
use crate::mcp::transport::progress::QUEUE_LENGTH;

/// How much of an over-long line is searched for its id.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;

pub(super) enum Line {
    Message(Vec<u8>),
    /// A line that is over the limit. The id is null if the line has none.
    TooLong {
        id: Value,
    },
}

pub(super) struct Input {
    pub(super) lines: mpsc::Receiver<Line>,
    /// This channel closes when the input ends.
    pub(super) end: watch::Receiver<()>,
    /// The outcome is there before `lines` closes.
    pub(super) outcome: oneshot::Receiver<io::Result<()>>,
}

pub(super) struct Output {
    /// The writer takes whole lines, so a call that is cancelled cannot leave half of one. This
    /// channel closes when a write fails.
    pub(super) lines: mpsc::Sender<Vec<u8>>,
    pub(super) outcome: oneshot::Receiver<io::Result<()>>,
}

pub(super) fn read_stdin(limit: usize) -> io::Result<Input> {
    let (line_sender, lines) = mpsc::channel(1);
    let (end_sender, end) = watch::channel(());
    let (outcome_sender, outcome) = oneshot::channel();
    thread::Builder::new().spawn(move || {
        let _ = outcome_sender.send(read_lines(&mut io::stdin().lock(), limit, &line_sender));
        drop(end_sender);
    })?;
    Ok(Input {
        lines,
        end,
        outcome,
    })
}

pub(super) fn write_stdout() -> io::Result<Output> {
    let (lines, queue) = mpsc::channel(QUEUE_LENGTH);
    let (outcome_sender, outcome) = oneshot::channel();
    thread::Builder::new().spawn(move || outcome_sender.send(write_lines(queue)))?;
    Ok(Output { lines, outcome })
}

fn write_lines(mut queue: mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    let mut output = io::stdout();
    while let Some(mut line) = queue.blocking_recv() {
        line.push(b'\n');
        output.write_all(&line)?;
        output.flush()?;
    }
    Ok(())
}

fn read_lines(
    input: &mut impl BufRead,
    limit: usize,
    lines: &mpsc::Sender<Line>,
) -> io::Result<()> {
    loop {
        let mut start = Vec::new();
        let most = (limit as u64).saturating_add(1);
        if input.take(most).read_until(b'\n', &mut start)? == 0 {
            return Ok(());
        }
        start.pop_if(|last| *last == b'\n');
        let mark = start.len() - without_byte_order_mark(&start).len();
        let line = if start.len() > limit {
            let id = find_id((&start[mark..]).chain(RestOfLine(input)));
            input.skip_until(b'\n')?;
            Line::TooLong { id }
        } else if start[mark..].trim_ascii().is_empty() {
            continue;
        } else {
            start.drain(..mark);
            Line::Message(start)
        };
        #[cfg(unix)]
        check_output_is_open()?;
        if lines.blocking_send(line).is_err() {
            return Ok(());
        }
    }
}

/// Fails if nobody reads the output any more. A write would tell that too, but only after its call
/// has run.
#[cfg(unix)]
fn check_output_is_open() -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let output = io::stdout();
    let mut polled = [PollFd::new(&output, PollFlags::OUT)];
    rustix::io::retry_on_intr(|| poll(&mut polled, Some(&Timespec::default())))?;
    if polled[0]
        .revents()
        .intersects(PollFlags::ERR | PollFlags::HUP)
    {
        return Err(io::Error::new(
            io::ErrorKind::BrokenPipe,
            "standard output has closed",
        ));
    }
    Ok(())
}

/// Finds the id of a message without keeping its other members. Some clients write the id last.
fn find_id(message: impl Read) -> Value {
    #[derive(Deserialize)]
    struct Identified {
        id: Value,
    }

    serde_json::from_reader(BufReader::new(message.take(MAX_SEARCHED_BYTES)))
        .map_or(Value::Null, |message: Identified| message.id)
}

/// Reads up to the next line break, and leaves that unread.
struct RestOfLine<'a, R>(&'a mut R);

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.0.fill_buf()?;
        let end = memchr::memchr(b'\n', available).unwrap_or(available.len());
        let count = (&available[..end]).read(buffer)?;
        self.0.consume(count);
        Ok(count)
    }
}
