//! The handlers, which are the same on both frameworks.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::webmcp::{
    Ask, Blocks, Messages, Progress, Question, Tool, WebMcp, webmcp_prompt, webmcp_resource,
    webmcp_tool,
};
use super::{Json, Path, Query, Response, respond};

const PNG: &[u8] = b"\x89PNG";

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name { $($field: $type),* }
    )*};
}

structs! {
    Name { name: String }
    Color { color: String }
    Agreement { ok: bool }
    Context { context: String }
    Pair { arg1: String, arg2: String }
    Typed { arg1: String }
    Embedding { resource_uri: String }
}

pub(super) fn settings(webmcp: WebMcp) -> WebMcp {
    let prompt = Tool::prompt("test_simple_prompt", "This is a simple prompt for testing.")
        .description("Fixed text.");
    webmcp.mcp("/mcp").strict().tool(prompt)
}

fn name(ask: &Ask, key: &str) -> Result<String, Question> {
    Ok(ask
        .form::<Name>(key, "What is your name?")?
        .map_or("stranger".to_owned(), |answer| answer.name))
}

fn sample(ask: &Ask, key: &str) -> Result<String, Question> {
    let message = json!({ "role": "user", "content": { "type": "text", "text": "What is the capital of France?" } });
    Ok(ask.request(
        key,
        "sampling/createMessage",
        json!({ "messages": [message], "maxTokens": 100 }),
    )?["content"]
        .to_string())
}

fn roots(ask: &Ask) -> Result<String, Question> {
    Ok(ask.request("client_roots", "roots/list", json!({}))?["roots"].to_string())
}

fn agree(ask: &Ask) -> Result<String, Question> {
    let is_resumed = ask.state::<bool>().is_some();
    ask.set_state(&true);
    let agrees = ask
        .form::<Agreement>("confirm", "Please confirm")?
        .is_some_and(|answer| answer.ok);
    Ok(format!(
        "{agrees}, {}",
        if is_resumed {
            "state-ok"
        } else {
            "with no state"
        }
    ))
}

/// Gives text.
#[webmcp_tool]
pub(super) async fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Gives an image.
#[webmcp_tool]
pub(super) async fn test_image_content() -> Response {
    respond(200, "image/png", PNG)
}

/// Gives audio.
#[webmcp_tool]
pub(super) async fn test_audio_content() -> Response {
    respond(200, "audio/wav", b"RIFF")
}

/// Fails.
#[webmcp_tool]
pub(super) async fn test_error_handling() -> Response {
    respond(
        500,
        "text/plain",
        b"This tool intentionally returns an error for testing",
    )
}

/// Has a schema of its own.
#[webmcp_tool(input_schema = crate::contact_schema())]
pub(super) async fn json_schema_2020_12_tool(contact: Json<Value>) -> Json<Value> {
    contact
}

/// Gives a resource.
#[webmcp_tool]
pub(super) async fn test_embedded_resource() -> Blocks {
    Blocks::new().resource(
        "test://embedded-resource",
        "text/plain",
        "This is an embedded resource content.",
    )
}

/// Gives several blocks.
#[webmcp_tool]
pub(super) async fn test_multiple_content_types() -> Blocks {
    Blocks::new()
        .text("Multiple content types test:")
        .image("image/png", PNG)
        .resource(
            "test://mixed-content-resource",
            "application/json",
            r#"{"test":"data","value":123}"#,
        )
}

/// Reports progress.
#[webmcp_tool]
pub(super) async fn test_tool_with_progress(progress: Progress) -> &'static str {
    for done in [0, 50, 100] {
        progress.report(done, 100);
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    "Done."
}

/// Logs to the server's own log, none of which may reach a client that has not asked.
#[webmcp_tool]
pub(super) async fn test_logging_tool() -> &'static str {
    tracing::info!("a line for the operator");
    "Logged."
}

/// Needs sampling.
#[webmcp_tool]
pub(super) async fn test_missing_capability(ask: Ask) -> Result<String, Question> {
    sample(&ask, "capital_question")
}

/// Reports progress, and then asks.
#[webmcp_tool]
pub(super) async fn test_streaming_elicitation(
    progress: Progress,
    ask: Ask,
) -> Result<String, Question> {
    progress.report(1, 2);
    name(&ask, "user_name")
}

/// Asks for a name.
#[webmcp_tool]
pub(super) async fn test_input_required_result_elicitation(ask: Ask) -> Result<String, Question> {
    Ok(format!("Hello, {}!", name(&ask, "user_name")?))
}

/// Asks the client's model.
#[webmcp_tool]
pub(super) async fn test_input_required_result_sampling(ask: Ask) -> Result<String, Question> {
    sample(&ask, "capital_question")
}

/// Asks for the roots.
#[webmcp_tool]
pub(super) async fn test_input_required_result_list_roots(ask: Ask) -> Result<String, Question> {
    roots(&ask)
}

/// Keeps state.
#[webmcp_tool]
pub(super) async fn test_input_required_result_request_state(ask: Ask) -> Result<String, Question> {
    agree(&ask)
}

/// Keeps state, which the suite alters.
#[webmcp_tool]
pub(super) async fn test_input_required_result_tampered_state(
    ask: Ask,
) -> Result<String, Question> {
    agree(&ask)
}

/// Asks three things at once.
#[webmcp_tool]
pub(super) async fn test_input_required_result_multiple_inputs(
    ask: Ask,
) -> Result<String, Question> {
    let (name, greeting, roots) = (
        name(&ask, "user_name"),
        sample(&ask, "greeting"),
        roots(&ask),
    );
    Ok([name?, greeting?, roots?].join(" "))
}

/// Asks two things in turn.
#[webmcp_tool]
pub(super) async fn test_input_required_result_multi_round(ask: Ask) -> Result<String, Question> {
    let name = name(&ask, "step1")?;
    let color = ask.form::<Color>("step2", "What is your favorite color?")?;
    Ok(format!(
        "{name} likes {:?}.",
        color.map(|answer| answer.color)
    ))
}

/// Asks whom it can.
#[webmcp_tool]
pub(super) async fn test_input_required_result_capabilities(ask: Ask) -> Result<String, Question> {
    if ask.supports("elicitation/create") {
        name(&ask, "user_name")
    } else {
        sample(&ask, "greeting")
    }
}

/// A prompt that asks.
#[webmcp_prompt]
pub(super) async fn test_input_required_result_prompt(ask: Ask) -> Result<String, Question> {
    let answer = ask.form::<Context>("user_context", "What context should the prompt use?")?;
    Ok(answer.map_or("No context.".to_owned(), |answer| answer.context))
}

/// A prompt with arguments.
#[webmcp_prompt(complete = { arg1: "GET /places" })]
pub(super) async fn test_prompt_with_arguments(pair: Query<Pair>) -> String {
    format!(
        "Prompt with arguments: arg1='{}', arg2='{}'",
        pair.arg1, pair.arg2
    )
}

/// Suggests places.
pub(super) async fn places(typed: Query<Typed>) -> Json<Vec<&'static str>> {
    Json(
        ["paris", "park", "testing ground"]
            .into_iter()
            .filter(|place| place.starts_with(&typed.arg1))
            .collect(),
    )
}

/// A prompt with a resource.
#[webmcp_prompt]
pub(super) async fn test_prompt_with_embedded_resource(embedding: Query<Embedding>) -> Messages {
    let resource = Blocks::new().resource(
        &embedding.resource_uri,
        "text/plain",
        "Embedded resource content for testing.",
    );
    Messages::new()
        .user(resource)
        .user("Please process the embedded resource above.")
}

/// A prompt with an image.
#[webmcp_prompt]
pub(super) async fn test_prompt_with_image() -> Messages {
    Messages::new()
        .user(Blocks::new().image("image/png", PNG))
        .user("Please analyze the image above.")
}

/// Some text.
#[webmcp_resource(uri = "test://static-text")]
pub(super) async fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// An image.
#[webmcp_resource(uri = "test://static-binary")]
pub(super) async fn static_binary() -> Response {
    respond(200, "image/png", PNG)
}

/// Data by its id.
#[webmcp_resource(uri = "test://template/{id}/data")]
pub(super) async fn template(id: Path<String>) -> Json<Value> {
    Json(json!({ "id": *id, "templateTest": true, "data": format!("Data for ID: {}", *id) }))
}

/// Gives the table of routes to a macro that makes an app of it.
macro_rules! routes {
    ($app:ident) => {
        $app! {
            get "/simple_text" test_simple_text
            get "/image_content" test_image_content
            get "/audio_content" test_audio_content
            get "/error_handling" test_error_handling
            post "/contacts" json_schema_2020_12_tool
            get "/embedded_resource" test_embedded_resource
            get "/multiple_content_types" test_multiple_content_types
            get "/tool_with_progress" test_tool_with_progress
            get "/logging_tool" test_logging_tool
            get "/missing_capability" test_missing_capability
            get "/streaming_elicitation" test_streaming_elicitation
            get "/ask/elicitation" test_input_required_result_elicitation
            get "/ask/sampling" test_input_required_result_sampling
            get "/ask/list_roots" test_input_required_result_list_roots
            get "/ask/request_state" test_input_required_result_request_state
            get "/ask/tampered_state" test_input_required_result_tampered_state
            get "/ask/multiple_inputs" test_input_required_result_multiple_inputs
            get "/ask/multi_round" test_input_required_result_multi_round
            get "/ask/capabilities" test_input_required_result_capabilities
            get "/ask/prompt" test_input_required_result_prompt
            get "/prompt_with_arguments" test_prompt_with_arguments
            get "/places" places
            get "/prompt_with_embedded_resource" test_prompt_with_embedded_resource
            get "/prompt_with_image" test_prompt_with_image
            get "/static_text" static_text
            get "/static_binary" static_binary
            get "/template/{id}" template
        }
    };
}

pub(super) use routes;
