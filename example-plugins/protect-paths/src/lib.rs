//! Keeps edits inside given folders and off given files.

use hookbox_sdk::{Event, Result, Stage, Verdict};
use plugin_common::{PathPattern, Places};
use serde::Deserialize;

hookbox_sdk::plugin!(init: ProtectPaths::new, guardrail: ProtectPaths::check);

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// The folders that edits must stay in. The default is the project.
    roots: Option<Vec<String>>,
    /// Paths that must not change, beside `.git`.
    deny: Vec<PathPattern>,
    /// Paths that change only if a person agrees.
    ask: Vec<PathPattern>,
    /// Exceptions to all of the above.
    allow: Vec<PathPattern>,
}

struct ProtectPaths {
    roots: Vec<PathPattern>,
    deny: Vec<PathPattern>,
    ask: Vec<PathPattern>,
    allow: Vec<PathPattern>,
}

impl ProtectPaths {
    fn new(
        Config {
            roots,
            mut deny,
            ask,
            allow,
        }: Config,
    ) -> Result<Self> {
        let roots = roots.unwrap_or_else(|| vec![".".into()]);
        if roots.is_empty() {
            return Err(
                r#"`roots` is empty, which would block every edit; use ["/"] to allow all folders"#
                    .into(),
            );
        }
        let roots = roots
            .into_iter()
            .map(PathPattern::anchored)
            .collect::<Result<_, _>>()?;
        deny.push(".git".to_owned().try_into()?);
        Ok(Self {
            roots,
            deny,
            ask,
            allow,
        })
    }

    fn check(&self, event: &Event, _: Stage) -> Verdict {
        let paths = event.paths_written();
        if paths.is_empty() {
            return Verdict::Allow;
        }
        let places = Places::of(event);
        let mut verdict = Verdict::Allow;
        for path in paths
            .iter()
            .filter(|path| places.find(&self.allow, path).is_none())
        {
            let file = places.shorten(path);
            if places.find(&self.roots, path).is_none() {
                let roots: Vec<_> = self.roots.iter().map(|root| format!("`{root}`")).collect();
                return Verdict::block(format!(
                    "outside-roots: {file} is outside the folders that may be edited ({}, from the project's root). \
                     Put the file there, or ask the user to make this change.",
                    roots.join(", ")
                ));
            }
            if let Some(pattern) = places.find_in_any_case(&self.deny, path) {
                return Verdict::block(format!(
                    "protected-path: {file} is protected by `{pattern}`. \
                     Use the tool that maintains it, or ask the user to make this change."
                ));
            }
            if let (Verdict::Allow, Some(pattern)) =
                (&verdict, places.find_in_any_case(&self.ask, path))
            {
                verdict = Verdict::interrupt(format!(
                    "ask-path: {file} matches `{pattern}`, so changing it needs the user's consent."
                ));
            }
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use hookbox_sdk::{Value, json, testing};

    use super::*;

    /// The rule that objects to writing `path`.
    fn rule(config: &Value, path: &str) -> Option<String> {
        let plugin = ProtectPaths::new(serde_json::from_value(config.clone()).unwrap()).unwrap();
        let verdict = plugin.check(
            &testing::write(path, "x").with_cwd("/elsewhere"),
            Stage::ToolInput,
        );
        Some(verdict.reason()?.split(':').next()?.into())
    }

    #[test]
    fn by_default_edits_stay_in_the_project_and_out_of_git() {
        let config = json!({});
        assert_eq!(rule(&config, "src/main.rs"), None);
        assert_eq!(rule(&config, ".github/ci.yml"), None);
        assert_eq!(
            rule(&config, ".git/hooks/pre-commit").unwrap(),
            "protected-path"
        );
        assert_eq!(rule(&config, "/elsewhere/a").unwrap(), "outside-roots");
        assert_eq!(rule(&config, "/project-old/a").unwrap(), "outside-roots");
    }

    #[test]
    fn letter_case_never_loosens_a_rule() {
        let config = json!({"roots": ["/"], "deny": ["db/Schema.sql"], "ask": ["*.lock"], "allow": ["a.lock"]});
        assert_eq!(rule(&config, ".GIT/config").unwrap(), "protected-path");
        assert_eq!(
            rule(&config, "/PROJECT/DB/schema.sql").unwrap(),
            "protected-path"
        );
        assert_eq!(rule(&config, "A.LOCK").unwrap(), "ask-path");
    }

    #[test]
    fn allow_beats_roots_which_beat_deny_and_ask() {
        let config = json!({"roots": ["src", "/tmp"], "deny": ["*.lock"], "ask": ["src/db"], "allow": ["./flake.lock"]});
        assert_eq!(rule(&config, "/tmp/a"), None);
        assert_eq!(rule(&config, "flake.lock"), None);
        assert_eq!(rule(&config, "vendor/src/a").unwrap(), "outside-roots");
        assert_eq!(rule(&config, "src/db/a.lock").unwrap(), "protected-path");
        assert_eq!(rule(&config, "src/db/a.sql").unwrap(), "ask-path");
    }
}
