//! The methods that mirror the library's `Session` and `Run`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;

use super::rpc::{self, Error, params};
use crate::engine::{Host, Run, Session};
use crate::model::{Boundary, Json, Message, Outcome, ToolCall, Workspace};

/// The open sessions, by the ids that the client chose.
#[derive(Default)]
pub struct Sessions {
    open: Mutex<HashMap<String, Open>>,
}

struct Open {
    session: Session,
    history: Arc<Mutex<Vec<Message>>>,
    runs: HashMap<String, Arc<Run>>,
}

#[derive(Deserialize)]
struct SessionId {
    session: String,
}

#[derive(Deserialize)]
struct RunId {
    session: String,
    run: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpenSession {
    session: String,
    source: Option<String>,
    project: Option<PathBuf>,
    home: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StartRun {
    session: String,
    run: String,
    cwd: Option<String>,
    max_stop_continuations: Option<u32>,
    context_limit: Option<usize>,
    subagent_type: Option<String>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    input: Json,
    id: Option<String>,
}

impl Sessions {
    pub async fn call(&self, host: &Host, method: &str, given: &Json) -> Result<Json, Error> {
        let outcome = match method {
            "session.open" => self.open(host, params(given)?).await,
            "session.remember" => {
                let SessionId { session } = params(given)?;
                let messages: Vec<Message> = params(&field(given, "messages")?)?;
                let history = self.with_session(&session, |open| open.history.clone())?;
                history
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .extend(messages);
                return rpc::result(&());
            }
            "session.close" => {
                let SessionId { session } = params(given)?;
                let open = self.lock().remove(&session);
                match open {
                    Some(open) => open.session.close().await,
                    None => Outcome::default(),
                }
            }
            "run.start" => self.start_run(params(given)?).await?,
            "run.end" => {
                let RunId { session, run } = params(given)?;
                self.with_session(&session, |open| open.runs.remove(&run))?;
                return rpc::result(&());
            }
            _ => self.seam(method, given).await?,
        };
        rpc::result(&outcome)
    }

    async fn open(
        &self,
        host: &Host,
        OpenSession {
            session: id,
            source,
            project,
            home,
        }: OpenSession,
    ) -> Outcome {
        let new = || {
            let history = Arc::<Mutex<Vec<Message>>>::default();
            let mut session = host.session(&id).with_history(history.clone());
            if project.is_some() {
                session = session.in_workspace(Workspace { project, home });
            }
            Open {
                session,
                history,
                runs: HashMap::new(),
            }
        };
        let session = self
            .lock()
            .entry(id.clone())
            .or_insert_with(new)
            .session
            .clone();
        session.start(source.as_deref().unwrap_or("startup")).await
    }

    async fn start_run(&self, start: StartRun) -> Result<Outcome, Error> {
        let mut run = self.with_session(&start.session, |open| open.session.run())?;
        run = start.cwd.as_deref().into_iter().fold(run, Run::cwd);
        run = start
            .max_stop_continuations
            .into_iter()
            .fold(run, Run::max_stop_continuations);
        run = start
            .context_limit
            .into_iter()
            .fold(run, Run::context_limit);
        let outcome = match &start.subagent_type {
            Some(agent_type) => run.start_subagent(&start.run, agent_type).await,
            None => Outcome::default(),
        };
        self.with_session(&start.session, |open| {
            open.runs.insert(start.run, Arc::new(run))
        })?;
        Ok(outcome)
    }

    async fn seam(&self, method: &str, given: &Json) -> Result<Outcome, Error> {
        let run = || {
            let RunId { session, run } = params(given)?;
            let found = self.with_session(&session, |open| open.runs.get(&run).cloned())?;
            found.ok_or_else(|| {
                Error::invalid_params(format!("no run {run:?} was started with run.start"))
            })
        };
        let json = |key| field(given, key);
        let text = |key| {
            let text = json(key)?.as_text().map(String::from);
            text.ok_or_else(|| Error::invalid_params(format!("`{key}` must be a string")))
        };
        let tool = || {
            let Tool { name, input, id } = params(&json("tool")?)?;
            Ok(id
                .into_iter()
                .fold(ToolCall::new(name, input), ToolCall::with_id))
        };
        Ok(match method {
            "run.input" => run()?.input(&text("prompt")?).await,
            "run.turn" => run()?.turn().await,
            "run.transform" => {
                run()?
                    .transform(params::<Boundary>(&json("boundary")?)?, json("payload")?)
                    .await
            }
            "run.output" => run()?.output(&text("text")?).await,
            "run.tool_call" => run()?.tool_call(&tool()?).await,
            "run.permission_request" => run()?.permission_request(&tool()?).await,
            "run.tool_result" => run()?.tool_result(&tool()?, json("result")?).await,
            "run.tool_error" => run()?.tool_error(&tool()?, &text("error")?).await,
            "run.pre_compact" => {
                run()?
                    .pre_compact(&text("trigger")?, json("payload")?)
                    .await
            }
            "run.post_compact" => {
                run()?
                    .post_compact(&text("trigger")?, json("payload")?)
                    .await
            }
            "run.stop" => run()?.stop(&text("text")?).await,
            _ => return Err(Error::unknown_method(method)),
        })
    }

    fn with_session<T>(&self, id: &str, read: impl FnOnce(&mut Open) -> T) -> Result<T, Error> {
        let found = self.lock().get_mut(id).map(read);
        found.ok_or_else(|| {
            Error::invalid_params(format!("no session {id:?} was opened with session.open"))
        })
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn field(params: &Json, key: &str) -> Result<Json, Error> {
    params
        .get(key)
        .ok_or_else(|| Error::invalid_params(format!("missing field `{key}`")))
}
