//! The handlers, which are the same on both frameworks.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::webmcp::{
    Ask, Blocks, Messages, Progress, Question, Task, Tool, WebMcp, webmcp_prompt, webmcp_resource,
    webmcp_tool,
};
use super::{Json, Path, Query, Response, accepted, respond};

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
    Prompt { prompt: String }
    Message { message: String }
    Computation { seconds: u64, label: Option<String> }
}

pub(super) fn settings(webmcp: WebMcp) -> WebMcp {
    let prompt = Tool::prompt("test_simple_prompt", "This is a simple prompt for testing.")
        .description("Fixed text.");
    webmcp
        .mcp("/mcp")
        .strict()
        .state_secret([7; 32])
        .tool(prompt)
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

/// Asks the client's model what it is told to.
#[webmcp_tool]
pub(super) async fn test_sampling(ask: Ask, wanted: Query<Prompt>) -> Result<String, Question> {
    let message = json!({ "role": "user", "content": { "type": "text", "text": wanted.prompt } });
    let params = json!({ "messages": [message], "maxTokens": 100 });
    let answer = ask.request("sample", "sampling/createMessage", params)?;
    Ok(format!("LLM response: {}", answer["content"]["text"]))
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Contact {
    username: String,
    email: String,
}

/// Asks for a name and an address.
#[webmcp_tool]
pub(super) async fn test_elicitation(ask: Ask, wanted: Query<Message>) -> Result<String, Question> {
    let contact = ask.form::<Contact>("contact", &wanted.message)?;
    Ok(format!("User response: {}", json!(contact)))
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Active,
    Inactive,
    Pending,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Profile {
    name: String,
    age: u8,
    score: f64,
    status: Status,
    verified: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "John Doe".to_owned(),
            age: 30,
            score: 95.5,
            status: Status::Active,
            verified: true,
        }
    }
}

/// Asks with defaults.
#[webmcp_tool]
pub(super) async fn test_elicitation_sep1034_defaults(ask: Ask) -> Result<String, Question> {
    let profile = ask.form::<Profile>("profile", "Check your profile.")?;
    Ok(format!("Elicitation completed: {}", json!(profile)))
}

/// Asks with every form of an enum. No Rust type has these schemas, so the request is written out.
#[webmcp_tool]
pub(super) async fn test_elicitation_sep1330_enums(ask: Ask) -> Result<String, Question> {
    let untitled = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
    let titled = [1, 2, 3].map(
        |number| json!({ "const": format!("value{number}"), "title": format!("Choice {number}") }),
    );
    let properties = json!({
        "untitledSingle": untitled,
        "titledSingle": { "type": "string", "oneOf": titled },
        "legacyEnum": { "type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"] },
        "untitledMulti": { "type": "array", "items": untitled },
        "titledMulti": { "type": "array", "items": { "anyOf": titled } },
    });
    let params = json!({ "message": "Choose.", "requestedSchema": { "type": "object", "properties": properties } });
    Ok(format!(
        "Elicitation completed: {}",
        ask.request("choices", "elicitation/create", params)?
    ))
}

/// Greets at once.
#[webmcp_tool]
pub(super) async fn greet(who: Query<Name>) -> String {
    format!("Hello, {}!", who.name)
}

/// Each job's end, and its status from then on.
static JOBS: Mutex<Vec<(Instant, Value)>> = Mutex::new(Vec::new());

fn job() -> Task {
    Task::new("GET /jobs/{id}")
        .cancel_route("DELETE /jobs/{id}")
        .done("state", "done")
        .failed("state", "failed")
        .cancelled("state", "cancelled")
}

fn start_job(seconds: u64, status: Value) -> Response {
    let mut jobs = JOBS.lock().unwrap();
    jobs.push((Instant::now() + Duration::from_secs(seconds), status));
    accepted(format!("/jobs/{}", jobs.len() - 1))
}

/// Reports on a job.
#[webmcp_tool]
pub(super) async fn get_job(id: Path<usize>) -> Json<Value> {
    let (end, status) = JOBS.lock().unwrap()[*id].clone();
    if Instant::now() < end {
        return Json(json!({ "state": "running" }));
    }
    assert!(
        !status.is_null(),
        "this job's status is meant to break the route"
    );
    Json(status)
}

/// Cancels a job that is still running.
#[webmcp_tool]
pub(super) async fn cancel_job(id: Path<usize>) -> &'static str {
    let job = &mut JOBS.lock().unwrap()[*id];
    if Instant::now() < job.0 {
        *job = (Instant::now(), json!({ "state": "cancelled" }));
    }
    "Cancelled."
}

/// Starts a slow job.
#[webmcp_tool(task = job())]
pub(super) async fn slow_compute(wanted: Json<Computation>) -> Response {
    start_job(
        wanted.seconds,
        json!({ "state": "done", "label": wanted.label }),
    )
}

/// Starts a job that fails.
#[webmcp_tool(task = job())]
pub(super) async fn failing_job() -> Response {
    start_job(1, json!({ "state": "failed" }))
}

/// Starts a job whose status route then panics.
#[webmcp_tool(task = job())]
pub(super) async fn protocol_error_job() -> Response {
    start_job(0, Value::Null)
}

/// Asks for a name, and then starts a job.
#[webmcp_tool(task = job())]
pub(super) async fn test_tool_with_task(ask: Ask) -> Result<Response, Question> {
    Ok(start_job(
        0,
        json!({ "state": "done", "name": name(&ask, "user_name")? }),
    ))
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
            get "/ask/legacy/sampling" test_sampling
            get "/ask/legacy/elicitation" test_elicitation
            get "/ask/legacy/defaults" test_elicitation_sep1034_defaults
            get "/ask/legacy/enums" test_elicitation_sep1330_enums
            get "/greeting" greet
            post "/start/slow" slow_compute
            post "/start/failing" failing_job
            post "/start/broken" protocol_error_job
            post "/start/asking" test_tool_with_task
            get "/jobs/{id}" get_job
            delete "/jobs/{id}" cancel_job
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
