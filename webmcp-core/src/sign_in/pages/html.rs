//! The built-in HTML of the pages. They need no JavaScript, and `maud` escapes every text.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, html};

use crate::sign_in::grants::Grant;
use crate::sign_in::page::{AgentsPage, ApprovalPage, ApprovalState, ConsentPage, ErrorPage, Page};
use crate::sign_in::records::now;

pub(super) fn render(page: &Page) -> String {
    let (title, content) = match page {
        Page::Consent(page) => (format!("Connect an agent to {}", page.app), consent(page)),
        Page::Agents(page) => (format!("Agents connected to {}", page.app), agents(page)),
        Page::Approval(page) => (format!("Approve a call in {}", page.app), approval(page)),
        Page::Error(page) => ("This did not work".to_owned(), error(page)),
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
            @match &page.client_host {
                Some(host) => dd { "Name published by " strong { (host) } },
                None => dd { "Name chosen by the agent, and not verified" },
            }
            dt { "Access goes to" }
            dd { strong { (page.return_host) } }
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
            fieldset {
                legend { "Allow the agent to" }
                @for scope in &page.scopes {
                    label {
                        input type="checkbox" name="scope" value=(scope.name) checked;
                        span { (scope.description) }
                        code.muted { (scope.name) }
                    }
                }
            }
            (decision_buttons())
        }
        p.muted { "You can revoke this at any time, under " a href=(page.agents_url) { "connected agents" } "." }
    }
}

fn approval(page: &ApprovalPage) -> Markup {
    html! {
        p { strong { bdi { (page.client) } } " wants to make this call as " strong { bdi { (page.user) } } (within(&page.tenant)) "." }
        div { h2 { (page.title) } code.muted { (page.tool) } }
        @for argument in &page.arguments {
            div { code { (argument.name) } pre { (argument.json) } }
        }
        @match page.state {
            ApprovalState::Waiting => form method="post" {
                p { strong { (page.question) } }
                input type="hidden" name="form_token" value=(page.form_token);
                (decision_buttons())
            },
            ApprovalState::Allowed => p.warning role="status" { "You have allowed this call once. Go back to the agent, and tell it to go on." },
            ApprovalState::Denied => p.warning role="status" { "You have denied this call. You can close this page." },
            ApprovalState::Used => p.warning role="status" { "The agent has received your decision. You can close this page." },
        }
    }
}

fn within(tenant: &BTreeMap<String, String>) -> Markup {
    html! { @for (name, value) in tenant { " in the " (name) " " strong { bdi { (value) } } } }
}

/// Deny comes first, because Enter on a checkbox presses a form's first button.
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
        @if page.grants.is_empty() {
            p.muted { "No agent is connected to your account." }
        }
        form method="post" {
            input type="hidden" name="form_token" value=(page.form_token);
            ul.agents { @for grant in &page.grants { (agent(page, grant)) } }
        }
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
                @match &grant.client_host {
                    Some(host) => p.muted { "Name published by " (host) },
                    None => p.muted { "Name not verified" },
                }
                p.muted { "Connected " (age(now() - grant.created_at)) " through " (grant.return_host) }
                ul { @for scope in scopes { li { (scope.description) } } }
            }
            button name="revoke" value=(grant.id) aria-label={ "Revoke " (grant.client) } { "Revoke" }
        }
    }
}

/// Describes an age in words, which need no time zone.
fn age(seconds: i64) -> String {
    let (count, unit) = match seconds {
        ..60 => return "just now".to_owned(),
        60..3600 => (seconds / 60, "minute"),
        3600..86_400 => (seconds / 3600, "hour"),
        _ => (seconds / 86_400, "day"),
    };
    format!("{count} {unit}{} ago", if count == 1 { "" } else { "s" })
}

fn error(page: &ErrorPage) -> Markup {
    html! {
        p role="alert" { (page.message) }
        @if let Some(link) = &page.link {
            p { a href=(link.url) { (link.text) } }
        }
    }
}
