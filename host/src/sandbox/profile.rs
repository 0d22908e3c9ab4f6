//! What every handler may use, and what `network` and `desktop` add to it.

use std::env;
use std::fmt::Write;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::fence::{Fence, Opening, is_common};
use super::git::{self, Config};
use super::links::resolve;
use super::policy::{Access, Policy};

/// Where operating systems and their package managers install programs.
pub(super) const SYSTEM_PROGRAMS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/opt",
    "/snap",
    "/nix/store",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
];

/// Where one of these is a link, it leads into another of [`SYSTEM_PROGRAMS`] and needs no rule.
const MERGED: &[&str] = &["/bin", "/sbin", "/lib", "/lib64"];

/// Runtimes size themselves from these. The kernel keeps the memory, environment
/// and descriptors of outside processes from the sandbox, even under `/proc`.
const KERNEL: &[&str] = &["/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup"];

/// A handler has no terminal, so `/dev/tty` fails in the way that scripts expect.
const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

/// Root owns the password hashes and the host keys in `/etc`, and needs no
/// capability to read them. It gets only the files that programs look for.
const ETC_FOR_ROOT: &[&str] = &[
    "bash.bashrc",
    "ca-certificates",
    "crypto-policies",
    "gai.conf",
    "gitattributes",
    "gitconfig",
    "group",
    "host.conf",
    "hostname",
    "hosts",
    "ld.so.cache",
    "localtime",
    "magic",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "pki/ca-trust",
    "pki/tls/certs",
    "pki/tls/openssl.cnf",
    "profile",
    "profile.d",
    "protocols",
    "services",
    "ssl/certs",
    "ssl/openssl.cnf",
    "timezone",
];

/// The folders of `/etc` that are named after a runtime and its version.
static RUNTIME_SETTINGS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let is_runtime = |entry: &DirEntry| {
        let name = entry.file_name();
        let mut runtimes = ["java", "perl", "php", "python"].iter();
        runtimes.any(|runtime| name.as_encoded_bytes().starts_with(runtime.as_bytes()))
    };
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    entries.filter(is_runtime).map(|it| it.path()).collect()
});

/// Git settings that change what `status`, `diff` and `log` say, and hold no secret.
const GIT_SETTINGS: &[(&str, &str)] = &[
    ("core", "autocrlf"),
    ("core", "excludesfile"),
    ("core", "quotepath"),
    ("init", "defaultbranch"),
    ("safe", "directory"),
    ("user", "email"),
    ("user", "name"),
];

impl Policy {
    /// System folders, the toolchains on `search_path`, and the project with its git folders.
    pub(crate) fn standard(fence: &Fence<'_>, search_path: &[PathBuf]) -> Self {
        let mut policy = Self::default();
        policy.system(fence);
        policy.toolchains(fence, search_path);
        policy.project(fence);
        policy
    }

    /// Lets it read one file or folder that it needs no grant for, keys apart.
    pub(crate) fn read_by_default(&mut self, fence: &Fence<'_>, path: &Path) {
        self.allow(Access::Read, fence.by_default(&resolve(path)));
    }

    /// Lets it read the folder of its own code, unless that is home or the like.
    /// Returns whether it may.
    pub(crate) fn read_own_folder(&mut self, fence: &Fence<'_>, folder: &Path) -> bool {
        if self.can_read(folder) {
            return true;
        }
        let folder = resolve(folder);
        let own = !fence.is_shared(&folder);
        if own {
            self.allow(Access::Read, fence.by_default(&folder));
        }
        own
    }

    /// Lets it read the session's transcript, and none of the others beside it.
    pub(crate) fn read_transcript(&mut self, fence: &Fence<'_>, file: &Path) {
        // The path comes from the event, so it must not open just anything.
        if let Ok(Opening { root, .. }) = fence.read(file)
            && root.extension().is_some_and(|end| end == "jsonl")
            && root.is_file()
        {
            self.allow(Access::Read, [root]);
        }
    }

    /// The `network` grant.
    pub(crate) fn allow_network(&mut self) {
        self.network = true;
        // It often leads into `/run`.
        self.allow_linked(Access::Read, "/etc/resolv.conf");
    }

    /// The `desktop` grant: the session's bus, display and sound servers.
    pub(crate) fn allow_desktop(&mut self, fence: &Fence<'_>) {
        self.desktop = true;
        self.allow_linked(Access::Device, "/dev/snd");
        self.allow_linked(Access::Read, "/etc/machine-id");
        self.allow_linked(Access::Connect, "/tmp/.X11-unix");
        let var = |name| env::var(name).ok();
        if let Some(runtime) = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from) {
            let wayland = var("WAYLAND_DISPLAY").unwrap_or_else(|| "wayland-0".into());
            for socket in ["bus", "pipewire-0", "pulse", "speech-dispatcher", &wayland] {
                self.allow_linked(Access::Connect, runtime.join(socket));
            }
        }
        for (name, prefix) in [
            ("DBUS_SESSION_BUS_ADDRESS", "path="),
            ("PULSE_SERVER", "unix:"),
        ] {
            if let Some((_, rest)) = var(name).unwrap_or_default().split_once(prefix) {
                let socket = rest.split([',', ';']).next().unwrap_or(rest);
                self.allow_linked(Access::Connect, socket);
            }
        }
        let cookies = fence.home().into_iter().flat_map(|home| {
            [".Xauthority", ".config/pulse", ".asoundrc"].map(|name| home.join(name))
        });
        for cookie in cookies.chain(env::var_os("XAUTHORITY").map(PathBuf::from)) {
            self.read_by_default(fence, &cookie);
        }
    }

    fn system(&mut self, fence: &Fence<'_>) {
        for folder in SYSTEM_PROGRAMS {
            self.system_folder(fence, folder.as_ref());
        }
        for folder in KERNEL {
            self.allow_linked(Access::Read, folder);
        }
        for device in DEVICES {
            self.allow_linked(Access::Device, device);
        }
        let etc = Path::new("/etc");
        if !rustix::process::geteuid().is_root() {
            return self.system_folder(fence, etc);
        }
        self.allow_linked(Access::List, etc);
        for path in ETC_FOR_ROOT {
            self.allow_linked(Access::ReadFiles, etc.join(path));
        }
        for folder in &*RUNTIME_SETTINGS {
            self.allow_linked(Access::Read, folder);
        }
    }

    /// Service accounts have their homes in system folders.
    fn system_folder(&mut self, fence: &Fence<'_>, folder: &Path) {
        for part in fence.by_default(folder) {
            let resolved = part != folder || MERGED.iter().any(|it| part.as_os_str() == *it);
            match resolved {
                true => self.allow(Access::Read, [part]),
                false => self.allow_linked(Access::Read, part),
            }
        }
    }

    fn project(&mut self, fence: &Fence<'_>) {
        let project = fence.project();
        let holds_home = fence.home().is_some_and(|home| home.starts_with(project));
        if fence.home() == Some(project) || holds_home && is_common(project) {
            return;
        }
        self.open(Opening {
            root: project.into(),
            readable: fence.by_default(project),
            writable: Vec::new(),
        });
        if project
            .join(".git")
            .symlink_metadata()
            .is_ok_and(|at| at.is_dir())
        {
            return;
        }
        if let Some(checkout) = fence.checkout() {
            let files = [".git", ".gitignore", ".gitattributes"].map(|it| checkout.root.join(it));
            for path in files.into_iter().chain(checkout.own_common_dir()) {
                self.allow(Access::Read, fence.by_default(&path));
            }
        }
    }
}

/// A git configuration file with those of the user's settings that are safe to
/// show, and the ignore file that they name. The real one can hold tokens, and
/// git refuses to start if it is there but unreadable.
pub(crate) fn harmless_git_config(home: &Path) -> (String, Option<PathBuf>) {
    let config = Config::global(home);
    let mut text = String::new();
    for setting in config.settings.iter().filter(|it| !it.conditional) {
        if GIT_SETTINGS.contains(&(&setting.section, &setting.key)) {
            let value = setting.value.replace('\\', r"\\").replace('"', "\\\"");
            let _ = writeln!(text, "[{}]\n{} = \"{value}\"", setting.section, setting.key);
        }
    }
    let ignore = config.values("core", "excludesfile").last();
    (text, ignore.map(|path| git::expand(path, home, Some(home))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Protected;

    #[test]
    fn no_project_or_path_entry_opens_a_folder_that_is_everyones() {
        let protected = Protected::default();
        let fence = Fence::new(&protected, "/".as_ref(), Some("/opt/service".as_ref()));
        let policy = Policy::standard(&fence, &["/tmp".into(), "/var/bin".into()]);
        for closed in ["/tmp/a", "/var/lib/a", "/home/other/a", "/opt/service/a"] {
            assert!(!policy.can_read(closed.as_ref()), "{closed}");
        }
        assert!(policy.can_read("/etc/passwd".as_ref()));
        let is_root = rustix::process::geteuid().is_root();
        assert_eq!(policy.can_read("/etc/ssl/private/a".as_ref()), !is_root);
    }
}
