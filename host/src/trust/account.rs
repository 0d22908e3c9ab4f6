//! The running user's entry in the system's user database.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

/// The user's home folder, which no environment variable can move.
pub(super) fn home() -> io::Result<PathBuf> {
    let id = rustix::process::getuid().as_raw().to_string();
    // A static binary cannot load the modules that know network accounts.
    let from_network = || {
        let mut getent = Command::new("/usr/bin/getent");
        home_in(
            &getent
                .env_clear()
                .args(["passwd", &id])
                .output()
                .ok()?
                .stdout,
            &id,
        )
    };
    home_in(&fs::read("/etc/passwd")?, &id)
        .or_else(from_network)
        .ok_or_else(|| {
            io::Error::other(format!(
                "user {id} has no home folder; an administrator can pass --home to `install`"
            ))
        })
}

fn home_in(database: &[u8], id: &str) -> Option<PathBuf> {
    String::from_utf8_lossy(database).lines().find_map(|line| {
        match line.split(':').collect::<Vec<_>>()[..] {
            [_, _, user, _, _, home, ..] if user == id && home.starts_with('/') => {
                Some(home.into())
            }
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_is_found_by_its_user_id() {
        let database = b"a:x:7:10:\xe9:/home/a:/bin/sh\nb:x:10:7::/home/b:/bin/sh\n";
        assert_eq!(home_in(database, "10"), Some("/home/b".into()));
        assert_eq!(home_in(database, "1"), None);
    }
}
