//! The methods that take an agent's events, and those about the hooks themselves.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rpc::{self, Error};
use super::runs::Sessions;
use crate::agent::{self, Agent};
use crate::engine::Host;
use crate::model::{Event, Json, Outcome};

pub struct Server {
    /// Or why the hooks that should run cannot be known.
    host: Result<Host, String>,
    sessions: Arc<Sessions>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentEvent {
    agent: Agent,
    event: Json,
}

#[derive(Serialize)]
struct Dispatched {
    reply: Option<Json>,
    outcome: Outcome,
    /// These two are there only for a block that has no JSON form.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<u8>,
    #[serde(skip_serializing_if = "String::is_empty")]
    stderr: String,
}

impl Server {
    pub fn new(host: Host) -> Self {
        Self {
            host: Ok(host),
            sessions: Arc::default(),
        }
    }

    /// A server with the same open sessions.
    pub fn with_host(&self, host: anyhow::Result<Host>) -> Self {
        Self {
            host: host.map_err(|error| format!("{error:#}")),
            sessions: self.sessions.clone(),
        }
    }

    pub async fn call(&self, method: &str, params: &Json) -> Result<Json, Error> {
        let host = || self.host.as_ref().map_err(Error::internal);
        match method {
            "dispatch" => rpc::result(&self.dispatch(rpc::params(params)?).await),
            "preview" => {
                let AgentEvent { agent, event } = rpc::params(params)?;
                let event =
                    Event::from_json(agent.name(), event, None).map_err(Error::invalid_params)?;
                rpc::result(&host()?.preview(&event))
            }
            "hooks" => rpc::result(&host()?.hooks()),
            _ => self.sessions.call(host()?, method, params).await,
        }
    }

    async fn dispatch(&self, AgentEvent { agent, event }: AgentEvent) -> Dispatched {
        let parsed = Event::from_json(agent.name(), event.clone(), None);
        let (reply, outcome) = match (&self.host, parsed) {
            (Ok(host), Ok(event)) => agent.dispatch(&host.session(event.session()), &event).await,
            (Err(cause), Ok(event)) => agent.failure(Some(event.name()), Some(&event), cause),
            (_, Err(error)) => {
                let name = agent::recover_event_name(event.as_str().as_bytes());
                agent.failure(name.as_deref(), None, &error.to_string())
            }
        };
        let exit_code = Some(reply.exit_code).filter(|code| *code != 0);
        Dispatched {
            reply: reply.json,
            outcome,
            exit_code,
            stderr: reply.stderr,
        }
    }
}
