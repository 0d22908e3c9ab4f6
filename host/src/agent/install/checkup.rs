//! Finds what keeps an agent from calling hookbox, and what it calls besides.

use std::path::Path;

use serde_json::Value;

use super::InstallError;
use super::client::{Client, Owner, Scope, Source, existing_sources};
use super::drafts::Drafts;
use super::finding::Finding;
use super::registration::{self, Launcher, Needs, is_ours};
use super::table::{self, Entry};

/// The state of hookbox in one agent, as seen from one project.
#[derive(Debug, Default)]
pub(crate) struct Checkup {
    pub findings: Vec<Finding>,
    pub is_installed: bool,
    /// The handler that the agent runs before a tool, if it can be run.
    pub gate: Option<Value>,
}

struct Examiner<'a> {
    client: &'a dyn Client,
    drafts: Drafts,
    project: &'a Path,
    /// Hookbox's entries, the managed ones first.
    own: Vec<(Source, Entry)>,
    checkup: Checkup,
}

impl Checkup {
    /// Reads the agent's settings, and compares them with what `launcher` and `needs` call for.
    pub fn of(client: &dyn Client, project: &Path, launcher: &Launcher, needs: &Needs) -> Self {
        let mut examiner = Examiner {
            client,
            drafts: Drafts::default(),
            project,
            own: Vec::new(),
            checkup: Self::default(),
        };
        examiner.find_own();
        if examiner.checkup.is_installed {
            examiner.launchers(launcher);
            examiner.coverage(needs);
            examiner.standing();
        }
        examiner.others();
        examiner.checkup
    }
}

impl Examiner<'_> {
    fn report(&mut self, finding: Finding) {
        if !self.checkup.findings.contains(&finding) {
            self.checkup.findings.push(finding);
        }
    }

    fn reinstall(&self, owner: &Owner) -> String {
        let agent = self.client.profile().agent;
        match owner {
            Owner::Managed => {
                format!("have an administrator run `hookbox install {agent} --managed`")
            }
            _ => format!("run `hookbox install {agent}`"),
        }
    }

    fn find_own(&mut self) {
        for (scope, owner) in [(Scope::Managed, Owner::Managed), (Scope::User, Owner::User)] {
            let source = Source {
                path: self.client.settings_file(scope),
                owner,
            };
            let file = source.path.display();
            match registration::registered(self.client, &mut self.drafts, scope) {
                Err(error) => self.report(Finding::problem(
                    "settings",
                    error.to_string(),
                    "correct the file",
                )),
                Ok(entries) if entries.is_empty() => {}
                Ok(entries) => {
                    self.report(Finding::ok(
                        "registration",
                        format!(
                            "hookbox is registered for {} events in {file}",
                            entries.len()
                        ),
                    ));
                    if let Ok(Some(flaw)) = self.client.flaw(&mut self.drafts, &source.path) {
                        let message =
                            format!("{} ignores all of {file}: {flaw}", self.client.title());
                        self.report(Finding::problem(
                            "settings",
                            message,
                            "mend that in the file",
                        ));
                    }
                    self.own
                        .extend(entries.into_iter().map(|entry| (source.clone(), entry)));
                }
            }
        }
        self.checkup.is_installed = !self.own.is_empty();
    }

    fn launchers(&mut self, this: &Launcher) {
        for (source, Entry { hook, .. }) in self.own.clone() {
            let fix = self.reinstall(&source.owner);
            let Some(Launcher { program, flags }) =
                Launcher::of(&hook).filter(|it| it.program.starts_with('/'))
            else {
                let message = format!(
                    "{} calls hookbox in a way that a project's environment can redirect",
                    source.path.display()
                );
                self.report(Finding::problem("registration", message, fix));
                continue;
            };
            if rustix::fs::access(&program, rustix::fs::Access::EXEC_OK).is_err() {
                let message =
                    format!("the registered binary {program} has moved, or cannot be run");
                self.report(Finding::problem("binary", message, fix));
                continue;
            }
            if program != this.program {
                let message = format!("the agent calls {program}, and this is {}", this.program);
                self.report(Finding::warning(
                    "binary",
                    message,
                    format!("to use this one, {fix}"),
                ));
            } else if source.owner == Owner::User && flags != this.flags {
                let message = format!(
                    "the agent's hookbox uses other folders than this one: {}",
                    flags.join(" ")
                );
                self.report(Finding::problem(
                    "folders",
                    message,
                    format!("pass those flags to every command, or {fix}"),
                ));
            }
            if hook.event == "PreToolUse" {
                self.checkup.gate.get_or_insert(hook.handler);
            }
        }
    }

    fn coverage(&mut self, needs: &Needs) {
        let mut missing = Vec::new();
        for (kind, timeout) in needs.timeouts(self.client) {
            let mut entries = self
                .own
                .iter()
                .filter(|(_, entry)| entry.hook.event == kind.name);
            let Some((source, Entry { hook, .. })) = entries.next() else {
                missing.push(kind.name);
                continue;
            };
            let (handler, mut owner) = (&hook.handler, &source.owner);
            let fault = if let Some((second, _)) = entries.next() {
                owner = &second.owner;
                "is registered twice, so hooks run twice"
            } else if hook
                .matcher()
                .is_some_and(|matcher| !matches!(matcher, "" | "*"))
                || !handler["if"].is_null()
            {
                "is registered for some calls only"
            } else if handler["async"] == true || handler["asyncRewake"] == true {
                "is registered as async, so it decides nothing"
            } else if kind.seam.is_gate() != (handler["onFailure"] == "block") {
                "is registered with the wrong `onFailure`"
            } else if handler["timeout"]
                .as_f64()
                .is_none_or(|seconds| seconds < timeout as f64)
            {
                "is registered with less time than the hooks may take"
            } else {
                continue;
            };
            self.report(Finding::problem(
                "registration",
                format!("{} {fault}", kind.name),
                self.reinstall(owner),
            ));
        }
        if !missing.is_empty() {
            let message = format!("hookbox is not registered for {}", missing.join(", "));
            self.report(Finding::problem(
                "registration",
                message,
                self.reinstall(&Owner::User),
            ));
        }
    }

    /// Whether the agent really runs the entries that are there.
    fn standing(&mut self) {
        let is_managed = self
            .own
            .iter()
            .any(|(source, _)| source.owner == Owner::Managed);
        let scope = Scope::of(is_managed);
        let switches = self.client.switches(&mut self.drafts, self.project, scope);
        let is_off = !switches.is_empty();
        self.checkup.findings.extend(switches);
        for (source, entry) in self.own.clone().into_iter().filter(|_| !is_off) {
            if let Some(reason) = self.client.skips(&mut self.drafts, &source, &entry) {
                let message = format!(
                    "{} skips hookbox on {}: {reason}",
                    self.client.title(),
                    entry.hook.event
                );
                self.report(Finding::problem(
                    "agent-trust",
                    message,
                    self.reinstall(&source.owner),
                ));
            }
        }
    }

    fn others(&mut self) {
        for source in existing_sources(self.client, &mut self.drafts, self.project) {
            let is_settings = [Scope::User, Scope::Managed]
                .iter()
                .any(|scope| self.client.settings_file(*scope) == source.path);
            match self.other(&source, is_settings) {
                Err(error) if !is_settings => self.report(Finding::warning(
                    "settings",
                    error.to_string(),
                    "mend the file",
                )),
                _ => {}
            }
        }
    }

    fn other(&mut self, source: &Source, is_settings: bool) -> Result<(), InstallError> {
        let file = source.path.display();
        let mut outside = Vec::new();
        for entry in table::read(self.client, &mut self.drafts, &source.path)? {
            let shadows = |(owner, own): &(Source, Entry)| {
                owner.owner == Owner::User && self.client.merges(&own.hook, &entry.hook)
            };
            if self
                .client
                .skips(&mut self.drafts, source, &entry)
                .is_some()
            {
                continue;
            } else if matches!(source.owner, Owner::Project(_)) && self.own.iter().any(shadows) {
                let message = format!(
                    "{file} shadows hookbox's {} entry: its copy's options replace yours",
                    entry.hook.event
                );
                let fix = format!(
                    "remove that handler, or {}",
                    self.reinstall(&Owner::Managed)
                );
                self.report(Finding::problem("shadowed", message, fix));
            } else if !is_ours(&entry.hook) {
                outside.push(entry.hook.summary());
            } else if !is_settings && self.checkup.is_installed {
                self.report(Finding::problem(
                    "registration",
                    format!("{file} calls hookbox too, so hooks run twice"),
                    "remove those handlers",
                ));
            }
        }
        let fix = match &source.owner {
            Owner::Managed => "only an administrator can change these".into(),
            Owner::Plugin(id, _) => format!("run `hookbox adopt {id}`"),
            _ => "run `hookbox adopt`, which moves them or says why they stay".to_owned(),
        };
        for hook in outside {
            self.report(Finding::warning(
                "outside",
                format!("runs outside hookbox, from {file}: {hook}"),
                &fix,
            ));
        }
        Ok(())
    }
}
