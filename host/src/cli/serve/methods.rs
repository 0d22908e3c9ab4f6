//! The methods that take an agent's events, and those about the hooks themselves.

use serde::{Deserialize, Serialize};

use super::rpc::{self, Error};
use super::runs::Sessions;
use crate::agent::{self, Agent};
use crate::cli::log;
use crate::engine::Host;
use crate::model::{Event, Json, Outcome};
use crate::trust::Places;

pub struct Server {
    host: Host,
    places: Places,
    sessions: Sessions,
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
    pub fn new(host: Host, places: Places) -> Self {
        Self {
            sessions: Sessions::new(host.clone()),
            host,
            places,
        }
    }

    pub async fn call(&self, method: &str, params: &Json) -> Result<Json, Error> {
        match method {
            "dispatch" => rpc::result(&self.dispatch(rpc::params(params)?).await),
            "preview" => {
                let AgentEvent { agent, event } = rpc::params(params)?;
                let event =
                    Event::from_json(agent.name(), event, None).map_err(Error::invalid_params)?;
                rpc::result(&self.host.preview(&event))
            }
            "hooks" => rpc::result(&self.host.hooks()),
            _ => self.sessions.call(method, params).await,
        }
    }

    async fn dispatch(&self, AgentEvent { agent, event }: AgentEvent) -> Dispatched {
        let (reply, outcome) = match Event::from_json(agent.name(), event.clone(), None) {
            Ok(event) => {
                let session = self.host.session(event.session());
                let (reply, outcome) = agent.dispatch(&session, &event).await;
                log::note(&self.places, &session, &event, &outcome);
                (reply, outcome)
            }
            Err(error) => {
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
