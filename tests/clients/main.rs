//! The real Claude Code and Codex clients, after a real `hookbox install`.
//!
//! Needs `npm`, `unshare` and `ip`, and either root or unprivileged user namespaces.

mod claude;
mod client;
mod codex;
mod isolation;
mod model;
mod packages;
#[path = "../install/settings.rs"]
mod settings;
#[path = "../support/mod.rs"]
mod support;

/// Makes two tests of each function, one for each agent.
macro_rules! for_both_agents {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn claude() {
                crate::isolation::isolated(|| super::$test("claude"));
            }

            #[test]
            fn codex() {
                crate::isolation::isolated(|| super::$test("codex"));
            }
        }
    )+};
}

mod flaws;
mod living;
mod replies;

impl support::World {
    /// Starts `agent` in the project with a prompt, on which its model runs `commands`.
    fn converse(&self, agent: &str, commands: &[&str]) -> client::Session {
        let converse = if agent == "claude" {
            claude::converse
        } else {
            codex::converse
        };
        converse(&self.home, &self.project, "Do the task.", commands)
    }

    fn has(&self, file: &str) -> bool {
        self.project.join(file).exists()
    }
}
