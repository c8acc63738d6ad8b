//! Collects a streamed response into one result, and reports each event as progress.

use super::credentials::Remover;
use super::hidden::{filter_json, mentions_name};
use crate::call::config::Limits;
use crate::call::exchange::Exchange;
use crate::http::body::{End, read_chunks};
use crate::http::events::{Event, Splitter};
use crate::json::Json;
use crate::json::scan::brackets;
use crate::tool::{ProgressReporter, ResultRules, StreamBounds, Tool, ToolResult};

struct EventCollector<'a> {
    result_rules: &'a ResultRules,
    reporter: &'a ProgressReporter,
    events: Vec<Event>,
    withheld: usize,
    credentials: Remover<'a>,
    /// The lines received so far of a JSON value that spans several events. `open_brackets` counts
    /// the brackets that are still open.
    partial: String,
    open_brackets: usize,
    /// How many more events may be collected. `bytes` is the same limit for their size.
    count: usize,
    bytes: usize,
}

pub(super) async fn collect<E: Exchange>(
    response: &mut E::Response,
    mut splitter: Splitter,
    bounds: StreamBounds,
    tool: Option<&Tool>,
    result_rules: &ResultRules,
    reporter: &ProgressReporter,
    limits: &Limits,
) -> ToolResult {
    let time = bounds.time.unwrap_or(limits.result_timeout);
    let (count, bytes) = (bounds.events, limits.result_bytes);
    let mut all = EventCollector {
        result_rules,
        reporter,
        events: Vec::new(),
        withheld: 0,
        credentials: Remover::new(result_rules, false),
        partial: String::new(),
        open_brackets: 0,
        count,
        bytes,
    };
    let take = |chunk: bytes::Bytes| {
        // All events of one piece are in memory at once, so a huge chunk is split into smaller
        // pieces.
        chunk.chunks(16 << 10).all(|piece| {
            splitter
                .push(piece)
                .into_iter()
                .all(|event| all.take(event))
                && splitter.held() <= all.bytes
        })
    };
    let mut end = read_chunks(response, time, E::sleep, take).await;
    if end == End::Complete && splitter.finish().is_some_and(|last| !all.take(last)) {
        end = End::TooLarge;
    }

    all.withheld += usize::from(!all.partial.is_empty());

    let mut result = ToolResult::of_text(all.text());
    let limit = match end {
        End::TooLarge if all.count == 0 => Some(format!("{count} events (`max_events`)")),
        End::TooLarge => Some(format!("{bytes} bytes (`max_result_bytes`)")),
        End::TimedOut => Some(format!("{} ms (`max_stream_time`)", time.as_millis())),
        End::Complete | End::CutOff => None,
    };
    let notes = [
        limit.map(|limit| format!("The stream had not ended, and was stopped at its limit of {limit}.")),
        (end == End::CutOff).then(|| "The stream broke off, so this is only its start.".to_owned()),
        (all.withheld > 0).then(|| {
            format!("{} events are withheld, because this tool hides some fields and they are not JSON.", all.withheld)
        }),
    ];
    notes
        .into_iter()
        .flatten()
        .for_each(|note| result.note(note));
    all.credentials.report(tool, &mut result);
    result.set_error(end == End::CutOff);
    result
}

impl EventCollector<'_> {
    /// Adds an event. Returns false if the event would exceed a limit.
    fn take(&mut self, Event { name, data }: Event) -> bool {
        let size = name.len() + data.len() + 1;
        if self.count == 0 || size > self.bytes {
            return false;
        }
        self.bytes -= size;
        let data = if self.result_rules.hides_fields() {
            let Some(whole) = self.join_lines(&data) else {
                return true;
            };
            filter_json(&whole, self.result_rules, false)
                .filter(|_| !mentions_name(&name, &self.result_rules.hidden_names))
        } else {
            Some(data)
        };
        self.count -= 1;
        match data {
            Some(data) => {
                let data = self.credentials.clean(&data).unwrap_or(data);
                let event = Event { name, data };
                self.reporter.report(None, None, Some(&line(&event)));
                self.events.push(event);
            }
            None => self.withheld += 1,
        }
        true
    }

    /// Returns the text so far once its brackets are balanced.
    ///
    /// One line of pretty-printed JSON may be valid by itself, even though it belongs under a
    /// hidden key. Lines are therefore joined before they are filtered.
    fn join_lines(&mut self, line: &str) -> Option<String> {
        for (_, bracket) in brackets(line) {
            self.open_brackets = if matches!(bracket, b'[' | b'{') {
                self.open_brackets + 1
            } else {
                self.open_brackets.saturating_sub(1)
            };
        }
        self.partial.extend([line, "\n"]);
        (self.open_brackets == 0).then(|| std::mem::take(&mut self.partial))
    }

    /// Returns a JSON array if every event is a JSON object or array, and otherwise one line for
    /// each event.
    fn text(&self) -> String {
        let is_json = |event: &Event| {
            event.data.trim_start().starts_with(['{', '[']) && Json::parse(&event.data).is_some()
        };
        if self.events.is_empty() {
            return "The stream had no events.".to_owned();
        } else if !self.events.iter().all(is_json) {
            return self.events.iter().map(line).collect::<Vec<_>>().join("\n");
        }
        let are_named = self.events.iter().any(|event| !event.name.is_empty());
        let item = |Event { name, data }: &Event| {
            if are_named {
                format!(r#"{{"event":{},"data":{data}}}"#, &*Json::of(name))
            } else {
                data.clone()
            }
        };
        format!(
            "[{}]",
            self.events.iter().map(item).collect::<Vec<_>>().join(",")
        )
    }
}

fn line(Event { name, data }: &Event) -> String {
    if name.is_empty() {
        data.clone()
    } else {
        format!("{name}: {data}")
    }
}
