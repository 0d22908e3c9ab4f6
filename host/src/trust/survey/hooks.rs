//! Reads a `[[hooks]]` entry's file, and pins its handlers.

use std::collections::BTreeMap;

use super::{Caveats, Depth, Evidence, Survey};
use crate::command::{Action, Format, HandlerEntry, HooksFile, Pin, Site};
use crate::model::{Grant, Grants, Layer};
use crate::trust::config::{HandlerGrants, HooksEntry, Name};
use crate::trust::error::Problem;
use crate::trust::file::read_bounded;
use crate::trust::record::{Body, Edition, Handler, Hooks, HooksTerms};

/// Above the parser's own limit, which has the better message.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_KEPT_PINS: usize = 32;

impl Survey<'_> {
    pub(super) fn hooks(&self, entry: &HooksEntry) -> Result<(Body, Evidence), Problem> {
        let path = self.scope.locate(&entry.file);
        let format = Format::of(&path);
        let text = read_bounded(&path, MAX_FILE_BYTES)
            .map_err(|cause| Problem::Unreadable { path, cause })?;
        let mut file = HooksFile::parse(text, format)?;
        // An agent's settings hold these once hookbox is installed. They are no change to approve.
        let own_entries = file
            .handlers
            .extract_if(.., |it| it.spec.action.runs_hookbox())
            .count();

        let (commands, mcp_calls): (Vec<_>, Vec<_>) = file
            .handlers
            .into_iter()
            .partition(|it| !matches!(it.spec.action, Action::McpTool { .. }));
        let no_client = |it: &HandlerEntry| {
            format!(
                "{}: an `mcp_tool` handler needs the agent's MCP client; keep it in the agent's settings",
                it.position
            )
        };
        let skipped = file
            .skipped
            .iter()
            .map(ToString::to_string)
            .chain(mcp_calls.iter().map(no_client));

        let grants = asked_grants(entry, &commands)?;
        let handler = |(found, asked): (HandlerEntry, &Grants)| Handler {
            name: Name::like(&found.name, "handler").to_string(),
            spec: found.spec,
            grants: self.allowance(asked),
            pins: Vec::new(),
        };
        let mut edition = Edition {
            handlers: commands.into_iter().zip(&grants).map(handler).collect(),
            skipped: skipped.collect(),
            files: BTreeMap::new(),
        };
        let terms = HooksTerms {
            grants: entry.grants.clone(),
            handler_grants: entry.handlers.clone(),
            plugin_root: entry.plugin_root.clone(),
        };

        let mut evidence = Evidence::default();
        evidence
            .warnings
            .extend(file.warnings.iter().map(ToString::to_string));
        if own_entries > 0 {
            evidence.warnings.push(
                "Its `hookbox run` entries are left out, since hookbox would call itself.".into(),
            );
        }
        if grants.iter().any(|asked| asked.contains(&Grant::History)) {
            evidence.warnings.push(
                "`history` is a grant for plugins; a command can read the transcript without it"
                    .into(),
            );
        }
        if self.depth > Depth::Glance && self.scope.layer != Layer::Managed {
            pin(
                &mut edition,
                &self.scope.site(&entry.file, &terms),
                &mut evidence,
            )?;
        }
        let hooks = Hooks {
            terms,
            current: edition,
            earlier: Vec::new(),
        };
        Ok((Body::Hooks(Box::new(hooks)), evidence))
    }
}

/// The grants that the entry gives to each of `handlers`.
fn asked_grants(entry: &HooksEntry, handlers: &[HandlerEntry]) -> Result<Vec<Grants>, Problem> {
    let mut grants = vec![entry.grants.clone(); handlers.len()];
    let commands: Vec<_> = handlers
        .iter()
        .map(|handler| handler.spec.action.to_string())
        .collect();
    for HandlerGrants {
        command,
        event,
        grants: extra,
    } in &entry.handlers
    {
        let on_event = |at: &usize| {
            event
                .as_ref()
                .is_none_or(|event| *event == handlers[*at].spec.event)
        };
        let places = || (0..handlers.len()).filter(on_event);
        let mut chosen: Vec<_> = places().filter(|at| commands[*at] == *command).collect();
        if chosen.is_empty() {
            chosen.extend(places().filter(|at| commands[*at].contains(command.as_str())));
        }
        if chosen.is_empty() {
            return Err(Problem::NoSuchHandler(command.clone()));
        }
        chosen
            .into_iter()
            .for_each(|at| grants[at].extend(extra.iter().cloned()));
    }
    Ok(grants)
}

fn pin(edition: &mut Edition, site: &Site, evidence: &mut Evidence) -> Result<(), Problem> {
    let search_path = std::env::var_os("PATH");
    let mut previous: Option<Pin> = None;
    for handler in &mut edition.handlers {
        let pin = match &previous {
            Some(previous) => previous.take_another(&handler.spec)?,
            None => Pin::take(&handler.spec, site)?,
        };
        for file in pin.files() {
            let Some(digest) = file.digest else { continue };
            match edition.files.get(&file.name) {
                // One diff is shown for each file, so all the pins must agree with it.
                Some(shown) if *shown != digest => {
                    return Err(Problem::Unsettled(file.path.clone()));
                }
                Some(_) => {}
                None => {
                    edition.files.insert(file.name.clone(), digest);
                    evidence.files.insert(file.name.clone(), file.clone());
                }
            }
        }
        handler.pins.push(pin.digest());
        evidence.caveats.push(Caveats {
            gaps: pin.gaps().into(),
            launch_problems: pin.launch_problems(search_path.as_deref()),
        });
        if evidence.pins.len() < MAX_KEPT_PINS {
            evidence.pins.push(pin.clone());
        }
        previous = Some(pin);
    }
    Ok(())
}
