//! The built-in HTML of the pages. Only the one for uploads needs JavaScript, and `maud` escapes every text.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use maud::{DOCTYPE, Markup, html};
use percent_encoding::percent_decode_str;

use crate::auth::sign_in::approval::{ApprovalState, Argument};
use crate::auth::sign_in::grants::Grant;
use crate::auth::sign_in::history::RecordedWrite;
use crate::auth::sign_in::page_content::{
    AgentsPage, ApprovalPage, ConsentPage, Link, LoginPage, Page, UploadPage,
};
use crate::auth::sign_in::records::now;
use crate::auth::sign_in::visible::make_visible;
use crate::call::event::Outcome;

pub(super) fn render(page: &Page) -> String {
    let (title, content) = match page {
        Page::Consent(page) => (format!("Connect an agent to {}", page.app), consent(page)),
        Page::Agents(page) => (format!("Agents connected to {}", page.app), agents(page)),
        Page::Approval(page) => (format!("Approve a call in {}", page.app), approval(page)),
        Page::Login(page) => (format!("Log in to {}", page.app), login(page)),
        Page::Upload(page) => (format!("Upload a file to {}", page.app), upload(page)),
        Page::Notice(page) => (
            page.title.clone(),
            message("status", &page.message, page.link.as_ref()),
        ),
        Page::Error(page) => (
            "This did not work".to_owned(),
            message("alert", &page.message, page.link.as_ref()),
        ),
    };
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="stylesheet" href="base.css";
                link rel="stylesheet" href="sign-in.css";
            }
            body { main { h1 { (title) } (content) } }
        }
    };
    document.into_string()
}

fn consent(page: &ConsentPage) -> Markup {
    html! {
        p { strong { bdi { (page.client) } } " wants to use " (page.app) " as you." }
        dl {
            dt { "Your account" }
            dd { bdi { (page.user) } }
            @for (name, value) in &page.tenant {
                dt { (name) }
                dd { strong { bdi { (value) } } }
            }
            dt { "The agent" }
            dd { (source_of_name(page.client_host.as_deref())) }
            dt { "Access goes to" }
            dd { strong { (page.return_host) } }
        }
        @if page.is_already_connected {
            p.warning {
                "An agent with this name is already connected to your account. "
                "If you allow this one too, both keep their access."
            }
        }
        @if page.returns_to_device {
            p.warning {
                "That address is a program on this device. "
                "Allow it only if you have just started signing in from that program."
            }
        }
        @if page.has_private_scheme {
            p.warning {
                "Access goes to whichever app opens such addresses, and that app could send it anywhere. "
                "Allow it only if you know the address, and have just started signing in from its app."
            }
        }
        form method="post" {
            input type="hidden" name="form_token" value=(page.form_token);
            // Enter on a checkbox presses a form's first button. Outside a dialog, this one does nothing.
            button hidden formmethod="dialog" {}
            fieldset {
                legend { "Allow the agent to" }
                @for scope in &page.scopes {
                    label {
                        input type="checkbox" name="scope" value=(scope.name) checked[page.ticked_scopes.contains(&scope.name)];
                        span { (scope.description) }
                        code.muted { (scope.name) }
                    }
                }
            }
            @if page.ticked_scopes.is_empty() {
                p.muted { "Tick what the agent may do. With nothing ticked, it gets no access." }
            }
            (decision_buttons())
        }
        p.muted { "You can revoke this at any time, under " a href=(page.agents_url) { "connected agents" } "." }
        (switch_user(&page.user, &page.switch_user_url))
    }
}

fn approval(page: &ApprovalPage) -> Markup {
    let form_token = html! { input type="hidden" name="form_token" value=(page.form_token); };
    let is_waiting = page.state == ApprovalState::Waiting;
    html! {
        // The outcome comes first, because the arguments may fill several screens.
        @match page.state {
            ApprovalState::Waiting => {},
            ApprovalState::Allowed => {
                p.warning role="status" { "You have allowed this call once. Go back to the agent, and tell it to go on." }
                form.just-changed method="post" {
                    (form_token)
                    button name="decision" value="deny" { "Withdraw approval" }
                }
            },
            ApprovalState::Denied => p.warning role="status" { "You have denied this call, so it does not run. You can close this page." },
            ApprovalState::Used => p.warning role="status" { "You allowed this call, and the agent has already made it. It is too late to deny it." },
        }
        p {
            strong { bdi { (page.client) } } @if is_waiting { " wants" } @else { " asked" } " to make this call as "
            strong { bdi { (page.user) } } (within(&page.tenant)) "."
        }
        p.muted { (source_of_name(page.client_host.as_deref())) }
        (call(&page.title, &page.tool, &page.arguments))
        @if is_waiting {
            form method="post" {
                p { strong { (page.question) } }
                (form_token)
                (decision_buttons())
            }
        }
        (switch_user(&page.user, &page.switch_user_url))
    }
}

fn call(title: &str, tool: &str, arguments: &[Argument]) -> Markup {
    html! {
        div { h2 { (title) } code.muted { (tool) } }
        @for argument in arguments {
            div { code { (argument.name) } pre { (argument.json) } }
        }
    }
}

fn upload(page: &UploadPage) -> Markup {
    html! {
        p {
            strong { bdi { (page.client) } } " asks for a file for this call" (within(&page.tenant)) ". "
            "The file goes to the account that this agent is connected to, so go on only if you have the link from your own agent."
        }
        p.muted { (source_of_name(page.client_host.as_deref())) }
        (call(&page.title, &page.tool, &page.arguments))
        form {
            label.field { "File" input type="file" required; }
            button.primary { "Upload" }
        }
        noscript { p.warning { "This page needs JavaScript." } }
        progress hidden aria-label="Upload" {}
        p role="status" tabindex="-1" {}
        pre #result hidden {}
        script type="module" src="upload.js" {}
    }
}

fn login(page: &LoginPage) -> Markup {
    html! {
        p { "Log in to connect or manage the agents of your account" (within(&page.tenant)) "." }
        @if let Some(failure) = &page.failure {
            p.warning role="alert" { (failure) }
        }
        form method="post" {
            input type="hidden" name="form_token" value=(page.form_token);
            label.field {
                @if page.wants_email { "Email address" } @else { "Name" }
                input name="name" value=(page.name) autocomplete="username" autocapitalize="none" spellcheck="false"
                    inputmode=[page.wants_email.then_some("email")] required autofocus[page.name.is_empty()];
            }
            label.field {
                "Password"
                input type="password" name="password" autocomplete="current-password" required autofocus[!page.name.is_empty()];
            }
            button.primary { "Log in" }
        }
    }
}

fn source_of_name(client_host: Option<&str>) -> Markup {
    html! {
        @match client_host {
            Some(host) => { "Name published by " strong { (host) } },
            None => "Name chosen by the agent, and not verified",
        }
    }
}

fn switch_user(user: &str, url: &str) -> Markup {
    html! { p.muted { "Not " bdi { (user) } "? " a href=(url) { "Log in as somebody else" } "." } }
}

fn within(tenant: &BTreeMap<String, String>) -> Markup {
    html! { @for (name, value) in tenant { " in the " (name) " " strong { bdi { (value) } } } }
}

fn decision_buttons() -> Markup {
    html! {
        div.actions {
            button name="decision" value="deny" { "Deny" }
            button.primary name="decision" value="allow" { "Allow" }
        }
    }
}

fn agents(page: &AgentsPage) -> Markup {
    html! {
        p { "You are logged in as " strong { bdi { (page.user) } } (within(&page.tenant)) "." }
        @if let Some(notice) = &page.notice {
            p.warning role="status" { (notice) }
        }
        @if page.grants.is_empty() {
            p.muted { "No agent is connected to your account." }
        }
        form.just-changed[page.notice.is_some()] method="post" {
            input type="hidden" name="form_token" value=(page.form_token);
            ul.agents { @for grant in &page.grants { (agent(page, grant)) } }
        }
        (former_agents(page))
        (switch_user(&page.user, &page.switch_user_url))
    }
}

fn agent(page: &AgentsPage, grant: &Grant) -> Markup {
    let scopes = page
        .scopes
        .iter()
        .filter(|scope| grant.scopes.contains(&scope.name));
    html! {
        li {
            div {
                h2 { bdi { (grant.client) } }
                @if grant.is_issued {
                    p.muted { "Token issued by the app " (time(grant.created_at)) }
                    p.muted { "Expires " (exact_time(grant.expires_at)) }
                } @else {
                    p.muted { (source_of_name(grant.client_host.as_deref())) }
                    p.muted { @if grant.is_connected { "Connected" } @else { "Allowed" } " through " (grant.return_host) " " (time(grant.created_at)) }
                }
                @match grant.last_used_at {
                    Some(last_used_at) => p.muted { "Last used " (time(last_used_at)) },
                    None if grant.is_connected => p.muted { "No use recorded yet" },
                    None => p.muted { "Has not finished signing in" },
                }
                ul { @for scope in scopes { li { (scope.description) } } }
            }
            button name="revoke" value=(grant.id) aria-label={ "Revoke " (grant.client) } { "Revoke" }
            (writes(page, &grant.id))
        }
    }
}

/// Shows the agents that have a history, but no grant any more.
fn former_agents(page: &AgentsPage) -> Markup {
    let mut seen: HashSet<_> = page.grants.iter().map(|grant| &grant.id).collect();
    let last_writes: Vec<_> = page
        .history
        .iter()
        .filter(|write| seen.insert(&write.grant_id))
        .collect();
    html! {
        @if !last_writes.is_empty() {
            h2 { "No longer connected" }
            ul.agents {
                @for last in last_writes {
                    li { div { h3 { bdi { (last.client) } } (writes(page, &last.grant_id)) } }
                }
            }
        }
    }
}

fn writes(page: &AgentsPage, grant_id: &str) -> Markup {
    let writes: Vec<_> = page
        .history
        .iter()
        .filter(|write| write.grant_id == grant_id)
        .collect();
    html! {
        @if !writes.is_empty() {
            details {
                summary { "Recent changes (" (writes.len()) ")" }
                ol.writes {
                    @for write in writes {
                        li {
                            p { strong { (write.title) } }
                            code { (make_visible(&percent_decode_str(&write.route).decode_utf8_lossy())) }
                            p.muted { (ending(write)) ", " (time(write.at)) }
                        }
                    }
                }
            }
        }
    }
}

fn ending(write: &RecordedWrite) -> String {
    match (write.outcome, write.status) {
        (Outcome::Ok, _) | (Outcome::Error, Some(200..300)) => "Succeeded".to_owned(),
        (Outcome::Error, Some(status)) => format!("Failed with HTTP {status}"),
        (Outcome::Error, None) => "May not have been applied".to_owned(),
        _ => "Interrupted, and may have been applied".to_owned(),
    }
}

/// Shows a time as an age, which needs no time zone, and exactly, which tells two agents apart.
fn time(timestamp: i64) -> Markup {
    html! { (age(now() - timestamp)) " (" (exact_time(timestamp)) ")" }
}

fn exact_time(timestamp: i64) -> Markup {
    /// The end of the year 9999, after which there is no such text for a time.
    const LAST: u64 = 253_402_300_799;
    let since_epoch = Duration::from_secs(u64::try_from(timestamp).unwrap_or_default().min(LAST));
    let exact = humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + since_epoch).to_string();
    html! { time datetime=(exact) { (exact.replace('T', " ").replace('Z', " UTC")) } }
}

fn age(seconds: i64) -> String {
    let (count, unit) = match seconds {
        ..60 => return "just now".to_owned(),
        60..3600 => (seconds / 60, "minute"),
        3600..86_400 => (seconds / 3600, "hour"),
        _ => (seconds / 86_400, "day"),
    };
    format!("{count} {unit}{} ago", if count == 1 { "" } else { "s" })
}

fn message(role: &str, text: &str, link: Option<&Link>) -> Markup {
    html! {
        p role=(role) { (text) }
        @if let Some(link) = link {
            p { a href=(link.url) { (link.text) } }
        }
    }
}
