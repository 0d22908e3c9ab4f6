//! What a plugin says about itself: `plugin.toml`, embedded in the component.

use serde::Deserialize;

use super::{Limits, PluginError};
use crate::model::{
    Boundary, Family, Filter, Grant, Grants, InjectorFilter, Matcher, Pattern, Stage,
    Subscriptions, Trigger,
};

/// The name of the custom section that holds the manifest.
pub const MANIFEST_SECTION: &str = "hookbox-manifest";

const MAX_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = 64;

/// A plugin's name, subscriptions, and the grants and limits that it asks for.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// Letters, digits, `-`, `_` and `.`.
    pub name: String,
    /// The plugin's own version.
    pub version: Option<String>,
    /// What it is for.
    pub description: Option<String>,
    /// The grants that it asks for.
    #[serde(default)]
    pub grants: Grants,
    /// The budgets that it asks for.
    #[serde(default)]
    pub limits: Limits,
    guardrail: Option<GuardrailTable>,
    middleware: Option<MiddlewareTable>,
    injector: Option<InjectorTable>,
    stop_hook: Option<StopHookTable>,
    observer: Option<ObserverTable>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GuardrailTable {
    stages: Option<Vec<Stage>>,
    tools: Matcher,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MiddlewareTable {
    boundaries: Option<Vec<Boundary>>,
    tools: Matcher,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InjectorTable {
    triggers: Option<Vec<Trigger>>,
    input: Option<Pattern>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct StopHookTable {}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ObserverTable {
    events: Matcher,
}

impl Manifest {
    /// Reads and checks the text of a `plugin.toml`.
    pub fn parse(toml: impl AsRef<[u8]>) -> Result<Self, PluginError> {
        let toml = toml.as_ref();
        if toml.len() > MAX_BYTES {
            return Err(PluginError::Manifest(format!(
                "it is larger than {} KiB",
                MAX_BYTES >> 10
            )));
        }
        let manifest: Self = toml::from_slice(toml)
            .map_err(|error| PluginError::Manifest(error.to_string().trim_end().into()))?;
        refuse_command_grants(&manifest.grants)?;
        manifest
            .problem()
            .map_or(Ok(manifest), |problem| Err(PluginError::Manifest(problem)))
    }

    fn problem(&self) -> Option<String> {
        let name = &self.name;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name.chars().all(is_plain)
            || name.len() > MAX_NAME_BYTES
        {
            return Some(format!(
                "the name {name:?} must be up to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`, \
                 and start with a letter or digit"
            ));
        }
        if let Some((key, asked, most)) = self.limits.above(&Limits::MAX).next() {
            return Some(format!(
                "`limits.{key}` is {asked}, and the most allowed is {most}"
            ));
        }
        let lists = [
            (
                "stages",
                self.guardrail
                    .as_ref()
                    .and_then(|table| table.stages.as_ref().map(Vec::len)),
            ),
            (
                "boundaries",
                self.middleware
                    .as_ref()
                    .and_then(|table| table.boundaries.as_ref().map(Vec::len)),
            ),
            (
                "triggers",
                self.injector
                    .as_ref()
                    .and_then(|table| table.triggers.as_ref().map(Vec::len)),
            ),
        ];
        let (key, _) = lists.into_iter().find(|(_, length)| *length == Some(0))?;
        Some(format!(
            "`{key}` is empty, so the hook would never run; leave the key out to get all of them"
        ))
    }

    /// The events that the plugin is called for, given the families that it exports.
    pub(super) fn subscriptions(&self, exported: &[Family]) -> Result<Subscriptions, PluginError> {
        let tables = [
            (Family::Guardrail, self.guardrail.is_some()),
            (Family::Middleware, self.middleware.is_some()),
            (Family::Injector, self.injector.is_some()),
            (Family::StopHook, self.stop_hook.is_some()),
            (Family::Observer, self.observer.is_some()),
        ];
        let declared: Vec<_> = tables
            .into_iter()
            .filter_map(|(family, has)| has.then_some(family))
            .collect();
        if let Some(family) = declared.iter().find(|family| !exported.contains(family)) {
            return Err(PluginError::NotExported(*family));
        }
        let families = if declared.is_empty() {
            exported
        } else {
            &declared
        };
        let wants = |family| families.contains(&family);

        let guardrail = self.guardrail.clone().unwrap_or_default();
        let middleware = self.middleware.clone().unwrap_or_default();
        let injector = self.injector.clone().unwrap_or_default();
        Ok(Subscriptions {
            guardrail: wants(Family::Guardrail).then(|| Filter {
                at: guardrail.stages.unwrap_or(Stage::ALL.into()),
                tools: guardrail.tools,
            }),
            middleware: wants(Family::Middleware).then(|| Filter {
                at: middleware.boundaries.unwrap_or(Boundary::ALL.into()),
                tools: middleware.tools,
            }),
            injector: wants(Family::Injector).then(|| injector.into_filter()),
            stop_hook: wants(Family::StopHook),
            observer: wants(Family::Observer)
                .then(|| self.observer.clone().unwrap_or_default().events),
            handler: None,
        })
    }
}

impl InjectorTable {
    fn into_filter(self) -> InjectorFilter {
        // With no pattern to match, an ordinary turn is `every_turn` and not `on_input`.
        let applies = |trigger: &Trigger| *trigger != Trigger::OnInput || self.input.is_some();
        let all = Trigger::ALL.iter().copied().filter(applies).collect();
        InjectorFilter {
            triggers: self.triggers.unwrap_or(all),
            input: self.input,
        }
    }
}

pub(crate) fn refuse_command_grants(grants: &Grants) -> Result<(), PluginError> {
    let foreign = [Grant::Network, Grant::Desktop, Grant::Unsandboxed]
        .into_iter()
        .find(|g| grants.contains(g));
    foreign.map_or(Ok(()), |grant| Err(PluginError::CommandGrant(grant)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOTH: &[Family] = &[Family::Guardrail, Family::Observer];

    #[test]
    fn no_table_subscribes_to_every_export() {
        let subscriptions = Manifest::parse("name = 'a'")
            .unwrap()
            .subscriptions(BOTH)
            .unwrap();
        assert_eq!(subscriptions.guardrail, Some(Filter::at(Stage::ALL)));
        assert!(subscriptions.observer.is_some() && subscriptions.middleware.is_none());
    }

    #[test]
    fn a_table_subscribes_to_its_family_alone() {
        let manifest = Manifest::parse("name = 'a'\n[guardrail]\nstages = ['input']").unwrap();
        let only = Subscriptions {
            guardrail: Some(Filter::at([Stage::Input])),
            ..Default::default()
        };
        assert_eq!(manifest.subscriptions(BOTH).unwrap(), only);
        assert!(matches!(
            manifest.subscriptions(&[Family::Observer]),
            Err(PluginError::NotExported(_))
        ));
    }

    #[test]
    fn a_bom_and_crlf_make_no_difference() {
        let saved = Manifest::parse("\u{feff}name = 'a'\r\n[limits]\r\nfuel = 5\r\n").unwrap();
        assert_eq!(
            saved,
            Manifest::parse("name = 'a'\n[limits]\nfuel = 5\n").unwrap()
        );
    }

    #[test]
    fn each_mistake_is_named() {
        let deep = format!("name = {}", "[".repeat(20_000));
        for (toml, cause) in [
            ("", "missing field `name`"),
            ("name = '../x'", "must be up to 64"),
            ("name = 'a'\ngrant = []", "unknown field `grant`"),
            ("name = 'a'\ngrants = ['root']", "not a grant"),
            ("name = 'a'\ngrants = ['network']", "grant for commands"),
            (
                "name = 'a'\n[guardrail]\nstages = ['tool-input']",
                "`tool_input`",
            ),
            ("name = 'a'\n[guardrail]\nstages = []", "never run"),
            ("name = 'a'\n[guardrail]\ntools = '('", "regular expression"),
            ("name = 'a'\n[stop_hook]\ntools = 'Bash'", "unknown field"),
            (
                "name = 'a'\n[limits]\nmemory_mib = 9999",
                "most allowed is 1024",
            ),
            (&deep, "recurs"),
            (&"#".repeat(70_000), "larger than 64 KiB"),
        ] {
            let error = Manifest::parse(toml).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
