//! Following symbolic links by hand, to learn every link on the way.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// The kernel gives up after this many links, too.
const MAX_LINKS: usize = 40;

/// Where a path leads, whether or not anything is there.
pub(super) struct Route {
    /// The place it ends at, free of links, `.` and `..`.
    pub target: PathBuf,
    /// The links it passes. Whoever can replace one decides where it ends.
    pub links: Vec<PathBuf>,
}

/// Follows `path` from `base`, which must itself be free of links.
pub(super) fn follow(base: &Path, path: &Path) -> Route {
    let steps = |path: &Path| -> Vec<OsString> {
        let parts = path.components().filter(|part| *part != Component::CurDir);
        parts.rev().map(|part| part.as_os_str().into()).collect()
    };
    let mut pending = steps(path);
    let mut target = base.to_path_buf();
    let mut links = Vec::new();
    let mut exists = true;
    while let Some(step) = pending.pop() {
        if step == ".." {
            target.pop();
            exists = true;
            continue;
        }
        target.push(step);
        if !exists || links.len() == MAX_LINKS || target.parent().is_none() {
            continue;
        }
        match fs::read_link(&target) {
            Ok(next) => {
                links.push(target.clone());
                target.pop();
                pending.extend(steps(&next));
            }
            Err(error) => exists = error.kind() != ErrorKind::NotFound,
        }
    }
    Route { target, links }
}

/// Like [`fs::canonicalize`], for a path whose end need not exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match is_direct(&absolute) {
        true => absolute.components().collect(),
        false => follow(Path::new("/"), &absolute).target,
    }
}

/// Whether `path` is known to pass no link and no `..`. Linux tells in one walk, not one a name.
#[cfg(target_os = "linux")]
fn is_direct(path: &Path) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let open = || openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    !path.components().any(|part| part == Component::ParentDir)
        && matches!(open(), Ok(_) | Err(rustix::io::Errno::NOENT))
}

#[cfg(not(target_os = "linux"))]
fn is_direct(_path: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn reports_each_link_and_a_target_that_is_missing() {
        let dir = tempfile::tempdir().unwrap();
        let base = resolve(dir.path());
        fs::create_dir(base.join("a")).unwrap();
        symlink("a/second", base.join("first")).unwrap();
        symlink("../gone", base.join("a/second")).unwrap();

        let route = follow(&base, Path::new("./first/file"));

        assert_eq!(route.target, base.join("gone/file"));
        assert_eq!(resolve(&base.join("first/file")), route.target);
        assert_eq!(resolve(&base.join("gone/../first/file")), route.target);
        assert_eq!(resolve(&base.join("./gone//file/")), route.target);
        assert_eq!(route.links, [base.join("first"), base.join("a/second")]);
    }

    #[test]
    fn a_loop_ends() {
        let dir = tempfile::tempdir().unwrap();
        let base = resolve(dir.path());
        symlink("loop", base.join("loop")).unwrap();
        assert_eq!(follow(&base, Path::new("loop")).links.len(), MAX_LINKS);
    }
}
