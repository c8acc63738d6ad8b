//! Reads one JSON-RPC message.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::fault::{Code, Fault};
use crate::call::Arguments;
use crate::http::json::parse::{Parsed, Parser};

/// What a client has sent.
pub(crate) enum Received<'a> {
    Request(Request<'a>),
    Notification,
    /// An answer to a request of the server's, which makes none.
    Response,
    /// Something that is not a sound message, with its id if that could be read.
    Faulty(Option<&'a str>, Fault),
}

/// A message that wants an answer.
pub(crate) struct Request<'a> {
    /// As JSON.
    pub(crate) id: &'a str,
    pub(crate) method: Cow<'a, str>,
    pub(crate) params: Params<'a>,
}

/// The parameters that are read in the same pass as the message, because a call may be large. A
/// method reads any others with [`Request::params`].
#[derive(Default)]
pub(crate) struct Params<'a> {
    pub(crate) name: Option<Cow<'a, str>>,
    pub(crate) uri: Option<Cow<'a, str>>,
    pub(crate) arguments: Arguments<'a>,
    pub(crate) meta: Meta<'a>,
    json: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Meta<'a> {
    pub(crate) version: Option<Cow<'a, str>>,
    /// As JSON.
    pub(crate) capabilities: Option<&'a str>,
    progress_token: Option<&'a str>,
    pub(crate) traceparent: Option<Cow<'a, str>>,
    pub(crate) tracestate: Option<Cow<'a, str>>,
}

#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<Cow<'a, str>>,
    id: Option<&'a str>,
    method: Option<Cow<'a, str>>,
    params: Params<'a>,
    is_response: bool,
}

/// The members of an object that have been read, each by a number. A proxy may act on the first of two
/// with one name, so we must not act on the second.
#[derive(Default)]
struct Seen(u8);

impl Seen {
    fn once<T>(&mut self, number: u8, read: Parsed<T>) -> Parsed<T> {
        let is_new = self.0 & (1 << number) == 0;
        self.0 |= 1 << number;
        if is_new { read } else { Err("a member is there twice") }
    }
}

impl<'a> Envelope<'a> {
    fn read(&mut self, parser: &mut Parser<'a>, with_params: bool) -> Parsed<&'a str> {
        let mut seen = Seen::default();
        parser.object("it must be an object", |parser, key| {
            match &*key {
                "jsonrpc" => self.jsonrpc = seen.once(0, parser.string("`jsonrpc` must be a string"))?,
                "id" => self.id = Some(seen.once(1, parser.value())?),
                "method" => self.method = seen.once(2, parser.string("`method` must be a string"))?,
                "params" if with_params => self.params.json = Some(seen.once(3, self.params.read(parser))?),
                "result" => self.is_response |= parser.value().map(|_| true)?,
                "error" => self.is_response |= parser.value()? != "null",
                _ => drop(parser.value()?),
            }
            Ok(())
        })
    }
}

impl<'a> Params<'a> {
    fn read(&mut self, parser: &mut Parser<'a>) -> Parsed<&'a str> {
        let mut seen = Seen::default();
        parser.object("they must be an object", |parser, key| {
            match &*key {
                "name" => self.name = seen.once(0, parser.string("`name` must be a string"))?,
                "uri" => self.uri = seen.once(1, parser.string("`uri` must be a string"))?,
                "arguments" => self.arguments = seen.once(2, Arguments::read(parser))?,
                "_meta" => drop(seen.once(3, self.meta.read(parser))?),
                _ => drop(parser.value()?),
            }
            Ok(())
        })
    }
}

impl<'a> Meta<'a> {
    fn read(&mut self, parser: &mut Parser<'a>) -> Parsed<&'a str> {
        let mut seen = Seen::default();
        parser.object("`_meta` must be an object", |parser, key| {
            match &*key {
                "io.modelcontextprotocol/protocolVersion" => {
                    self.version = seen.once(0, parser.string("the protocol version must be a string"))?;
                }
                "io.modelcontextprotocol/clientCapabilities" => self.capabilities = Some(seen.once(1, parser.value())?),
                "progressToken" => self.progress_token = Some(seen.once(2, parser.value())?),
                "traceparent" => self.traceparent = seen.once(3, parser.string("`traceparent` must be a string"))?,
                "tracestate" => self.tracestate = seen.once(4, parser.string("`tracestate` must be a string"))?,
                _ => drop(parser.value()?),
            }
            Ok(())
        })
    }
}

impl<'a> Request<'a> {
    /// Every notification repeats it, so a long one counts as none.
    pub(crate) fn progress_token(&self) -> Option<&'a RawValue> {
        serde_json::from_str(self.params.meta.progress_token.filter(|token| is_id(token) && token.len() <= 1024)?).ok()
    }

    /// Refuses a cursor, since every list has one page.
    pub(crate) fn first_page(&self) -> Result<(), Fault> {
        #[derive(Default, Deserialize)]
        struct Paging {
            cursor: Option<IgnoredAny>,
        }

        let refusal = |_| Err(Fault::new(Code::InvalidParams, "the list has one page, so no cursor is valid"));
        self.params::<Paging>()?.cursor.map_or(Ok(()), refusal)
    }

    /// Reads the parameters again, as the type that one method wants.
    pub(crate) fn params<P: Deserialize<'a> + Default>(&self) -> Result<P, Fault> {
        let params: Option<P> =
            serde_json::from_str(self.params.json.unwrap_or("null")).map_err(Fault::invalid_params)?;
        Ok(params.unwrap_or_default())
    }
}

/// Whether a value is a string or an integer.
fn is_id(id: &str) -> bool {
    id.starts_with('"') || id.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn read(body: &[u8]) -> Received<'_> {
    let text = match str::from_utf8(body) {
        Ok(text) => text,
        Err(error) => {
            return Received::Faulty(None, Fault::new(Code::Parse, format!("the body is not UTF-8: {error}")));
        }
    };
    let mut envelope = Envelope::default();
    let flaw = Parser::whole(text, |parser| envelope.read(parser, true)).err();
    // One pass serves a sound message. Only a faulty one is read again, to tell its faults apart.
    if flaw.is_some() || !text.trim_ascii_start().starts_with('{') {
        envelope = match without_params(text) {
            Ok(envelope) => envelope,
            Err(fault) => return Received::Faulty(None, fault),
        };
    }
    let id = envelope.id.filter(|id| is_id(id));
    let invalid = |message| Received::Faulty(id, Fault::new(Code::InvalidRequest, message));
    if envelope.jsonrpc.is_none_or(|version| version != "2.0") {
        return invalid("`jsonrpc` must be \"2.0\"");
    }
    match (id, envelope.method) {
        (Some(id), Some(method)) => match flaw {
            Some(flaw) => Received::Faulty(Some(id), Fault::invalid_params(flaw)),
            None => Received::Request(Request { id, method, params: envelope.params }),
        },
        (None, Some(_)) if envelope.id.is_some() => invalid("`id` must be a string or an integer"),
        (None, Some(_)) => Received::Notification,
        (_, None) if envelope.is_response => Received::Response,
        (_, None) => invalid("`method` is missing"),
    }
}

fn without_params(text: &str) -> Result<Envelope<'_>, Fault> {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(Fault::new(Code::Parse, format!("the body is not JSON: {error}")));
    }
    if !text.trim_start().starts_with('{') {
        return Err(Fault::new(Code::InvalidRequest, "the body must be one JSON-RPC message; batches are not served"));
    }
    let mut envelope = Envelope::default();
    Parser::whole(text, |parser| envelope.read(parser, false))
        .map_err(|flaw| Fault::new(Code::InvalidRequest, format!("the body is no JSON-RPC message: {flaw}")))?;
    Ok(envelope)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a message with these members, besides `jsonrpc`, is taken for.
    fn kind(members: &str) -> String {
        match read(format!(r#"{{"jsonrpc":"2.0",{members}}}"#).as_bytes()) {
            Received::Request(request) => format!("{} {}", request.id, request.method),
            Received::Notification => "notification".to_owned(),
            Received::Response => "response".to_owned(),
            Received::Faulty(id, fault) => format!("{} {:?}", id.unwrap_or("-"), fault.code),
        }
    }

    #[test]
    fn messages_are_told_apart() {
        for (members, expected) in [
            (r#""id":-9007199254740993,"method":"a\/b""#, "-9007199254740993 a/b"),
            (r#""params":null,"method":"a","id":"x""#, r#""x" a"#),
            (r#""method":"a","params":1"#, "notification"),
            (r#""id":1,"result":null"#, "response"),
            (r#""id":null,"error":{}"#, "response"),
            (r#""id":1"#, "1 InvalidRequest"),
            (r#""id":1e3,"method":"a""#, "- InvalidRequest"),
            (r#""id":1,"method":2"#, "- InvalidRequest"),
            (r#""id":1,"method":"a","params":{"name":2}"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","params":["a",{},null]"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","params":{"_meta":[null,null,null,null]}"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","params":{"name":null,"n\u0061me":"b"}"#, "1 InvalidParams"),
            (r#""id":1,"method":"a","method":"b""#, "- InvalidRequest"),
            (r#""id":1,"method":"a","#, "- Parse"),
        ] {
            assert_eq!(kind(members), expected, "{members}");
        }
    }
}
