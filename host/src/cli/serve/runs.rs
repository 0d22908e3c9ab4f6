//! The methods that mirror the library's `Session` and `Run`.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;

use super::rpc::{self, Error};
use crate::engine::{History, Host, Run, Session};
use crate::model::{Json, Message, Outcome, ToolCall, Workspace};

/// As much as is read of an agent's transcript.
const MAX_HISTORY_BYTES: usize = 16 << 20;

/// Each seam's parameters, beside `session` and `run`.
const SEAMS: &[(&str, &[&str])] = &[
    ("run.input", &["prompt"]),
    ("run.turn", &[]),
    ("run.transform", &["boundary", "payload"]),
    ("run.output", &["text"]),
    ("run.tool_call", &["tool"]),
    ("run.permission_request", &["tool"]),
    ("run.tool_result", &["tool", "result"]),
    ("run.tool_error", &["tool", "error"]),
    ("run.pre_compact", &["trigger", "payload"]),
    ("run.post_compact", &["trigger", "payload"]),
    ("run.stop", &["text"]),
];

/// The open sessions, by the ids that the client chose.
#[derive(Default)]
pub struct Sessions {
    open: Mutex<HashMap<String, Open>>,
}

struct Open {
    session: Session,
    history: Arc<Mutex<Conversation>>,
    runs: HashMap<String, Arc<Run>>,
}

impl Sessions {
    pub async fn call(&self, host: &Host, method: &str, given: &Json) -> Result<Json, Error> {
        match method {
            "session.open" => rpc::result(&self.open(host, given).await?),
            "session.remember" => rpc::result(&self.remember(given)?),
            "session.close" => rpc::result(&self.close(given).await?),
            "run.start" => rpc::result(&self.start_run(given).await?),
            "run.end" => rpc::result(&self.end_run(given)?),
            _ => rpc::result(&self.seam(method, given).await?),
        }
    }

    async fn open(&self, host: &Host, given: &Json) -> Result<Outcome, Error> {
        let params = Params::new(given, &["session", "source", "project", "home"])?;
        let (id, source) = (
            params.text("session")?,
            params.optional::<String>("source")?,
        );
        let history = Arc::<Mutex<Conversation>>::default();
        let session = host.session(&id).with_history(history.clone());
        let Workspace { project, home } = session.workspace().clone();
        let workspace = Workspace {
            project: params.optional("project")?.or(project),
            home: params.optional("home")?.or(home),
        };
        let new = Open {
            session: session.in_workspace(workspace.clone()),
            history,
            runs: HashMap::new(),
        };
        let session = self.lock().entry(id).or_insert(new).session.clone();
        if *session.workspace() != workspace {
            return Err(Error::invalid_params(format!(
                "session {:?} is already open with another project or home",
                session.id()
            )));
        }
        Ok(session.start(source.as_deref().unwrap_or("startup")).await)
    }

    fn remember(&self, given: &Json) -> Result<(), Error> {
        let params = Params::new(given, &["session", "messages"])?;
        let message = |given: &Json| {
            let message = Params(given.fields());
            Ok(Message::new(message.text("role")?, message.text("text")?))
        };
        let messages: Vec<Json> = params.required("messages")?;
        let messages: Vec<_> = messages.iter().map(message).collect::<Result<_, Error>>()?;
        let history = self.with_session(&params, |open| open.history.clone())?;
        let mut history = history.lock().unwrap_or_else(PoisonError::into_inner);
        messages
            .into_iter()
            .for_each(|message| history.push(message));
        Ok(())
    }

    async fn close(&self, given: &Json) -> Result<Outcome, Error> {
        let id = Params::new(given, &["session"])?.text("session")?;
        let open = self.lock().remove(&id);
        Ok(match open {
            Some(open) => open.session.close().await,
            None => Outcome::default(),
        })
    }

    async fn start_run(&self, given: &Json) -> Result<Outcome, Error> {
        let keys = [
            "session",
            "run",
            "cwd",
            "max_stop_continuations",
            "context_limit",
            "subagent_type",
        ];
        let params = Params::new(given, &keys)?;
        let id = params.text("run")?;
        let mut run = self.with_session(&params, |open| open.session.run())?;
        if let Some(cwd) = params.optional::<String>("cwd")? {
            run = run.cwd(&cwd);
        }
        if let Some(cap) = params.optional("max_stop_continuations")? {
            run = run.max_stop_continuations(cap);
        }
        if let Some(tokens) = params.optional("context_limit")? {
            run = run.context_limit(tokens);
        }
        let outcome = match params.optional::<String>("subagent_type")? {
            Some(agent_type) => run.start_subagent(&id, &agent_type).await,
            None => Outcome::default(),
        };
        self.with_session(&params, |open| open.runs.insert(id, Arc::new(run)))?;
        Ok(outcome)
    }

    fn end_run(&self, given: &Json) -> Result<(), Error> {
        let params = Params::new(given, &["session", "run"])?;
        let id = params.text("run")?;
        self.with_session(&params, |open| drop(open.runs.remove(&id)))
    }

    async fn seam(&self, method: &str, given: &Json) -> Result<Outcome, Error> {
        let Some((_, keys)) = SEAMS.iter().find(|(name, _)| *name == method) else {
            return Err(Error::unknown_method(method));
        };
        let params = Params::new(given, &[&["session", "run"], *keys].concat())?;
        let id = params.text("run")?;
        let Some(run) = self.with_session(&params, |open| open.runs.get(&id).cloned())? else {
            return Err(Error::invalid_params(format!(
                "no run {id:?} was started with run.start"
            )));
        };
        let (json, text) = (|key| params.json(key).cloned(), |key| params.text(key));
        let tool = || tool_call(params.json("tool")?);
        Ok(match method {
            "run.input" => run.input(&text("prompt")?).await,
            "run.turn" => run.turn().await,
            "run.transform" => {
                run.transform(params.required("boundary")?, json("payload")?)
                    .await
            }
            "run.output" => run.output(&text("text")?).await,
            "run.tool_call" => run.tool_call(&tool()?).await,
            "run.permission_request" => run.permission_request(&tool()?).await,
            "run.tool_result" => run.tool_result(&tool()?, json("result")?).await,
            "run.tool_error" => run.tool_error(&tool()?, &text("error")?).await,
            "run.pre_compact" => run.pre_compact(&text("trigger")?, json("payload")?).await,
            "run.post_compact" => run.post_compact(&text("trigger")?, json("payload")?).await,
            "run.stop" => run.stop(&text("text")?).await,
            _ => return Err(Error::unknown_method(method)),
        })
    }

    fn with_session<T>(
        &self,
        params: &Params,
        read: impl FnOnce(&mut Open) -> T,
    ) -> Result<T, Error> {
        let id = params.text("session")?;
        let found = self.lock().get_mut(&id).map(read);
        found.ok_or_else(|| {
            Error::invalid_params(format!("no session {id:?} was opened with session.open"))
        })
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn tool_call(given: &Json) -> Result<ToolCall, Error> {
    let tool = Params::new(given, &["name", "input", "id"])?;
    let call = ToolCall::new(tool.text("name")?, tool.json("input")?.clone());
    Ok(match tool.optional::<String>("id")? {
        Some(id) => call.with_id(id),
        None => call,
    })
}

/// Named parameters. Unlike a derived struct, it reads the lone surrogates that JavaScript can send.
struct Params<'a>(Vec<(Cow<'a, str>, Json)>);

impl<'a> Params<'a> {
    /// Refuses any other key, which the client would believe that guards had seen.
    fn new(given: &'a Json, keys: &[&str]) -> Result<Self, Error> {
        let fields = given.fields();
        match fields.iter().find(|(key, _)| !keys.contains(&key.as_ref())) {
            Some((key, _)) => Err(Error::invalid_params(format!(
                "unknown field {key:?}; the fields are {}",
                keys.join(", ")
            ))),
            None => Ok(Self(fields)),
        }
    }

    fn json(&self, key: &str) -> Result<&Json, Error> {
        match self.0.iter().rfind(|(name, _)| name == key) {
            Some((_, value)) => Ok(value),
            None => Err(Error::invalid_params(format!("missing field `{key}`"))),
        }
    }

    fn text(&self, key: &str) -> Result<String, Error> {
        let text = self.json(key)?.as_text().map(String::from);
        text.ok_or_else(|| Error::invalid_params(format!("`{key}` must be a string")))
    }

    fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, Error> {
        let value = self.json(key)?.deserialize();
        value.map_err(|error| Error::invalid_params(format!("`{key}`: {error}")))
    }

    fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        self.json(key).map_or(Ok(None), |_| self.required(key))
    }
}

/// The newest messages that fit in [`MAX_HISTORY_BYTES`], and always the last.
#[derive(Default)]
struct Conversation {
    messages: VecDeque<Message>,
    bytes: usize,
}

impl Conversation {
    fn push(&mut self, message: Message) {
        let size =
            |message: &Message| size_of::<Message>() + message.role.len() + message.text.len();
        self.bytes += size(&message);
        while self.bytes > MAX_HISTORY_BYTES
            && let Some(oldest) = self.messages.pop_front()
        {
            self.bytes -= size(&oldest);
        }
        self.messages.push_back(message);
    }
}

impl History for Conversation {
    fn recent(&self, count: usize) -> io::Result<Vec<Message>> {
        let first = self.messages.len().saturating_sub(count);
        Ok(self.messages.range(first..).cloned().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_conversation_loses_its_oldest_messages() {
        let mut conversation = Conversation::default();
        for role in ["a", "b", "c"] {
            conversation.push(Message::new(role, "x".repeat(MAX_HISTORY_BYTES / 3)));
        }
        let kept = conversation.recent(usize::MAX).unwrap();
        assert_eq!(Vec::from_iter(kept.iter().map(|it| &it.role)), ["b", "c"]);
    }
}
