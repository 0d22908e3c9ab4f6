//! Where hookbox keeps and looks for its files.

use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{self, PathBuf};

use super::account;

/// The folders of one invocation. All are absolute.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Places {
    /// The user's home folder.
    pub home: PathBuf,
    /// Holds the user's `hookbox.toml`.
    pub config_dir: PathBuf,
    /// The private store: approvals, artifacts, sessions and the log.
    pub store: PathBuf,
    /// Holds the administrator's `hookbox.toml`.
    pub managed_dir: PathBuf,
}

const MANAGED_DIR: &str = "/etc/hookbox";

/// As `--home`, this is the running user's home whatever `HOME` says, for a command that all users share.
pub(crate) const ACCOUNT_HOME: &str = "~";

impl Places {
    /// The usual places, except for those that are given. A given home is also
    /// the base of the others, so that the environment then redirects nothing.
    pub fn resolve(
        home: Option<PathBuf>,
        config_dir: Option<PathBuf>,
        store: Option<PathBuf>,
        managed_dir: Option<PathBuf>,
    ) -> io::Result<Self> {
        let trusts_environment = home.is_none();
        let home = match home {
            Some(given) if given.as_os_str() == ACCOUNT_HOME => Some(account::home()?),
            other => other,
        };
        let home = (home
            .or_else(env::home_dir)
            .filter(|home| !home.as_os_str().is_empty()))
        .ok_or_else(|| io::Error::other("the home folder is unknown; set HOME or pass --home"))?;
        let xdg = |variable, default| {
            let set = env::var_os(variable).map(PathBuf::from);
            let base = set.filter(|path| trusts_environment && path.is_absolute());
            base.unwrap_or_else(|| home.join(default)).join("hookbox")
        };
        Ok(Self {
            config_dir: path::absolute(
                config_dir.unwrap_or_else(|| xdg("XDG_CONFIG_HOME", ".config")),
            )?,
            store: path::absolute(store.unwrap_or_else(|| xdg("XDG_DATA_HOME", ".local/share")))?,
            managed_dir: path::absolute(managed_dir.unwrap_or_else(|| MANAGED_DIR.into()))?,
            home: path::absolute(home)?,
        })
    }

    /// The arguments that give another hookbox process these places, whatever its environment.
    pub fn as_arguments(&self) -> Vec<OsString> {
        let flags = [
            ("--home", &self.home, PathBuf::new()),
            (
                "--config-dir",
                &self.config_dir,
                self.home.join(".config/hookbox"),
            ),
            (
                "--store",
                &self.store,
                self.home.join(".local/share/hookbox"),
            ),
            ("--managed-dir", &self.managed_dir, MANAGED_DIR.into()),
        ];
        let needed = flags
            .into_iter()
            .filter(|(_, path, default)| *path != default);
        needed
            .flat_map(|(flag, path, _)| [flag.into(), path.into()])
            .collect()
    }

    /// Where sessions keep their state.
    pub fn sessions(&self) -> PathBuf {
        self.store.join("sessions")
    }
}
