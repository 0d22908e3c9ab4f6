//! The variables that a handler sees.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::model::{Grant, Grants};

/// Who and where the user is, and where their toolchains are.
pub(crate) const ALWAYS: &[&str] = &[
    "AI_AGENT",
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "BUN_INSTALL",
    "CARGO_HOME",
    "CI",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_REMOTE",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_EFFORT",
    "COLORTERM",
    "CONDA_PREFIX",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LC_NUMERIC",
    "LC_TIME",
    "LOGNAME",
    "NO_COLOR",
    "NVM_DIR",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RBENV_ROOT",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SHELL",
    "TERM",
    "TZ",
    "USER",
    "UV_PYTHON_INSTALL_DIR",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];

/// How this machine reaches the network.
const WITH_NETWORK: &[&str] = &[
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// Variables that name the certificates to trust. They come with `network` too.
pub(super) const CERTIFICATES: &[&str] = &[
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

const WITH_DESKTOP: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "PULSE_SERVER",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_CURRENT_DESKTOP",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
];

/// These would have an unsandboxed handler's shell run code that is not pinned,
/// or describe another plugin than its own.
const NEVER_INHERITED: &[&str] = &["BASH_ENV", "CLAUDE_PLUGIN_ROOT", "ENV", "PLUGIN_ROOT"];

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// A handler's whole environment.
pub(super) struct Environment {
    variables: BTreeMap<OsString, OsString>,
    search_path: Vec<PathBuf>,
}

impl Environment {
    /// The host's variables that `grants` let through.
    pub(super) fn inherit(grants: &Grants) -> Self {
        let has = |grant| grants.contains(&grant);
        let lists = [
            (true, ALWAYS),
            (has(Grant::Network), WITH_NETWORK),
            (has(Grant::Network), CERTIFICATES),
            (has(Grant::Desktop), WITH_DESKTOP),
        ];
        let listed = lists.into_iter().filter(|(applies, _)| *applies);
        let named = grants.iter().filter_map(|grant| match grant {
            Grant::Env(name) => Some(name.as_str()),
            _ => None,
        });
        let mut variables = BTreeMap::new();
        if has(Grant::Unsandboxed) {
            let inherited = |name: &OsStr| !NEVER_INHERITED.iter().any(|never| name == *never);
            variables.extend(env::vars_os().filter(|(name, _)| inherited(name)));
        }
        let names = listed.flat_map(|(_, names)| names).copied().chain(named);
        variables.extend(names.filter_map(|name| Some((name.into(), env::var_os(name)?))));

        // A relative entry would let a file in the project stand in for `jq`.
        let path = env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let search_path: Vec<_> = env::split_paths(&path)
            .filter(|it| it.is_absolute())
            .collect();
        let path = env::join_paths(&search_path)
            .ok()
            .filter(|path| !path.is_empty());
        variables.insert("PATH".into(), path.unwrap_or_else(|| DEFAULT_PATH.into()));
        Self {
            variables,
            search_path,
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(AsRef::as_ref)
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Sets a variable unless the host's value was granted.
    pub(super) fn set_default(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.entry(name.into()).or_insert(value.into());
    }

    /// Whether the host has this variable and the handler does not.
    pub(super) fn withholds(&self, name: &str) -> bool {
        self.get(name).is_none() && env::var_os(name).is_some()
    }

    pub(super) fn search_path(&self) -> &[PathBuf] {
        &self.search_path
    }

    pub(super) fn variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.variables
    }
}
