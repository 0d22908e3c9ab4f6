//! Which files a plugin's grants open. The rules are those of the command sandbox.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::{FsPerms, OpenMode};

use crate::model::{Grant, HookError, Workspace};
use crate::sandbox::{Fence, Opening};
use crate::wasm::Setup;

/// One granted file or folder.
pub(super) struct Mount {
    /// The path as it was granted, which is what the guest calls it.
    name: String,
    /// The folder itself, or the one that holds the file.
    folder: File,
    file: Option<String>,
    opening: Opening,
}

/// Looks up a plugin's file grants on the disk. This blocks.
pub(super) fn survey(
    setup: &Setup,
    workspace: &Workspace,
    may_write: bool,
) -> Result<Vec<Mount>, HookError> {
    let unavailable = |error: &dyn std::error::Error| HookError::Unavailable(error.to_string());
    let granted = setup.grants.iter().filter_map(|grant| match grant {
        Grant::Read(location) => Some((location.resolve(workspace)?, false)),
        Grant::Write(location) => Some((location.resolve(workspace)?, true)),
        _ => None,
    });
    let written = granted
        .clone()
        .filter_map(|(path, writes)| writes.then_some(path));
    let project = workspace.project.as_deref().unwrap_or(Path::new("."));
    let fence =
        Fence::new(&setup.protected, project, workspace.home.as_deref()).with_written(written);
    let mut mounts = Vec::new();
    for (path, writes) in granted {
        let opening = if writes && may_write {
            fence.write(&path)
        } else {
            fence.read(&path)
        };
        match Mount::new(&path, opening.map_err(|error| unavailable(&error))?) {
            Ok(mount) => mounts.push(mount),
            // The guest finds nothing there either.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(HookError::Unavailable(format!(
                    "{}: {error}",
                    path.display()
                )));
            }
        }
    }
    Ok(mounts)
}

impl Mount {
    fn new(path: &Path, opening: Opening) -> io::Result<Self> {
        let root = &opening.root;
        let (folder, file) = match root.parent().zip(root.file_name()) {
            Some((folder, file)) if !root.metadata()?.is_dir() => {
                (folder, Some(file.to_string_lossy().into()))
            }
            _ => (root.as_path(), None),
        };
        Ok(Self {
            name: path.to_string_lossy().into(),
            folder: File::open(folder)?,
            file,
            opening,
        })
    }
}

/// What an instance may do with files. Every path is a real one, free of links.
#[derive(Default)]
pub(in crate::wasm) struct Access {
    openings: Vec<Opening>,
    /// WASI can only preopen folders. These descriptors stand for one file in theirs.
    single_files: HashMap<u32, String>,
}

impl Access {
    /// Makes `mounts` the instance's preopens.
    pub(super) fn open(
        &mut self,
        mounts: Vec<Mount>,
        table: &mut ResourceTable,
    ) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        // Grants can overlap, so it is the real path that decides and not the preopen.
        let (perms, mode) = if mounts
            .iter()
            .any(|mount| !mount.opening.writable.is_empty())
        {
            (FsPerms::ReadWrite, OpenMode::all())
        } else {
            (FsPerms::ReadOnly, OpenMode::READ)
        };
        self.openings.clear();
        let preopen = |Mount {
                           name,
                           folder,
                           file,
                           opening,
                       }| {
            let descriptor = table.push(Descriptor::Dir(Dir::new(folder, perms, mode, false)))?;
            self.single_files
                .extend(file.map(|file| (descriptor.rep(), file)));
            self.openings.push(opening);
            Ok((descriptor, name))
        };
        mounts.into_iter().map(preopen).collect()
    }

    /// The file that `descriptor` stands for, if it is not really a folder.
    pub(super) fn single_file(&self, descriptor: &Resource<Descriptor>) -> Option<&str> {
        self.single_files.get(&descriptor.rep()).map(String::as_str)
    }

    pub(super) fn forget(&mut self, descriptor: &Resource<Descriptor>) {
        self.single_files.remove(&descriptor.rep());
    }

    /// Whether `path` may be read, or is a folder on the way to what may.
    pub(super) fn may_read(&self, path: &Path) -> bool {
        self.openings.iter().any(|Opening { root, readable, .. }| {
            let is_related = |part: &PathBuf| path.starts_with(part) || part.starts_with(path);
            path == root || (path.starts_with(root) && readable.iter().any(is_related))
        })
    }

    /// Whether the file at `path`, or the entries of the folder there, may be changed.
    pub(super) fn may_change(&self, path: &Path) -> bool {
        self.openings
            .iter()
            .flat_map(|opening| &opening.writable)
            .any(|part| path.starts_with(part))
    }
}

/// Where an open file is now. Unlike a name, this cannot be swapped for a link.
pub(super) fn real_path(descriptor: &Descriptor) -> io::Result<PathBuf> {
    let file: &File = match descriptor {
        Descriptor::File(file) => &file.file,
        Descriptor::Dir(folder) => &folder.dir,
    };
    cfg_select! {
        target_vendor = "apple" => {
            use std::os::unix::ffi::OsStringExt;
            Ok(std::ffi::OsString::from_vec(rustix::fs::getpath(file)?.into_bytes()).into())
        }
        _ => {
            use std::os::fd::AsRawFd;
            std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))
        }
    }
}
