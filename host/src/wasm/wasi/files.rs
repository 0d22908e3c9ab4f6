//! `wasi:filesystem`, with each operation checked against the grants.
//!
//! wasmtime keeps a guest inside its preopens. This layer keeps it out of what
//! is protected within them. It judges open descriptors and never names: a file
//! is opened and then checked, and an entry is changed through its open and
//! checked folder, without following links.

use std::path::{Path, PathBuf};

use wasmtime::component::{HasData, Resource};
use wasmtime_wasi::filesystem::WasiFilesystemCtxView;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::access::{self, Access};

type Fd = Resource<Descriptor>;

pub(in crate::wasm) struct Files<'a> {
    pub(super) wasi: WasiFilesystemCtxView<'a>,
    pub(super) access: &'a mut Access,
}

pub(in crate::wasm) struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = Files<'a>;
}

/// A name in a folder that is held open.
struct Entry {
    folder: Descriptor,
    folder_path: PathBuf,
    name: String,
}

fn borrow(fd: &Fd) -> Fd {
    Resource::new_borrow(fd.rep())
}

fn require(allowed: bool) -> FsResult<()> {
    if allowed {
        Ok(())
    } else {
        Err(ErrorCode::Access.into())
    }
}

impl Files<'_> {
    /// The path to pass on. Under a single file there is only `.`, the file itself.
    fn narrow(&self, fd: &Fd, path: String) -> FsResult<String> {
        match self.access.single_file(fd) {
            None => Ok(path),
            Some(file) if path == "." => Ok(file.to_owned()),
            Some(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    fn real_path(&self, fd: &Fd) -> FsResult<PathBuf> {
        Ok(access::real_path(self.wasi.table.get(fd)?)?)
    }

    async fn entry(&mut self, fd: Fd, path: String) -> FsResult<Entry> {
        let path = self.narrow(&fd, path)?;
        let name = Path::new(&path)
            .file_name()
            .and_then(|name| name.to_str())
            .ok_or(ErrorCode::Access)?;
        let parent = Path::new(&path)
            .parent()
            .and_then(Path::to_str)
            .filter(|parent| !parent.is_empty());
        let (follow, read) = (PathFlags::SYMLINK_FOLLOW, DescriptorFlags::READ);
        let opened = self
            .wasi
            .open_at(
                fd,
                follow,
                parent.unwrap_or(".").into(),
                OpenFlags::DIRECTORY,
                read,
            )
            .await?;
        let folder = self.wasi.table.delete(opened)?;
        Ok(Entry {
            folder_path: access::real_path(&folder)?,
            folder,
            name: name.to_owned(),
        })
    }

    /// An entry whose contents may be changed.
    async fn writable_entry(&mut self, fd: Fd, path: String) -> FsResult<Entry> {
        let entry = self.entry(fd, path).await?;
        require(self.access.may_change(&entry.folder_path.join(&entry.name)))?;
        Ok(entry)
    }

    /// An entry that may be created, removed or renamed.
    async fn movable_entry(&mut self, fd: Fd, path: String) -> FsResult<Entry> {
        let entry = self.entry(fd, path).await?;
        require(self.access.may_change(&entry.folder_path))?;
        Ok(entry)
    }

    /// Opening a named pipe would block a thread for good.
    async fn refuse_special(&mut self, fd: &Fd, path: &str) -> FsResult<()> {
        let found = self
            .wasi
            .stat_at(borrow(fd), PathFlags::SYMLINK_FOLLOW, path.to_owned())
            .await;
        require(
            !found.is_ok_and(|stat| {
                matches!(stat.type_, DescriptorType::Fifo | DescriptorType::Unknown)
            }),
        )
    }
}

/// Operations on a descriptor, which was checked when it was opened.
macro_rules! pass_on {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty;)+) => {$(
        async fn $name(&mut self, fd: Fd, $($arg: $type),*) -> $result {
            self.wasi.$name(fd, $($arg),*).await
        }
    )+};
}

/// Evaluates `$operation` with a descriptor of the entry's folder that lasts no longer.
macro_rules! at {
    ($files:ident, $entry:ident, |$folder:ident| $operation:expr) => {{
        let opened = $files.wasi.table.push($entry.folder)?;
        let $folder = borrow(&opened);
        let result = $operation;
        $files.wasi.table.delete(opened)?;
        result
    }};
}

impl HostDescriptor for Files<'_> {
    pass_on! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        set_size(size: u64) -> FsResult<()>;
        stat() -> FsResult<DescriptorStat>;
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
        write(bytes: Vec<u8>, offset: u64) -> FsResult<u64>;
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.wasi.read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.wasi.write_via_stream(fd, offset)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.wasi.append_via_stream(fd)
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        self.refuse_special(&fd, &self.narrow(&fd, path.clone())?)
            .await?;
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || flags.contains(DescriptorFlags::WRITE)
        {
            let entry = self.writable_entry(fd, path).await?;
            let stay = PathFlags::empty();
            return at!(self, entry, |at| self
                .wasi
                .open_at(at, stay, entry.name, how, flags)
                .await);
        }
        let path = self.narrow(&fd, path)?;
        let opened = self.wasi.open_at(fd, follow, path, how, flags).await?;
        if self
            .real_path(&opened)
            .is_ok_and(|path| self.access.may_read(&path))
        {
            return Ok(opened);
        }
        self.wasi.table.delete(opened)?;
        Err(ErrorCode::Access.into())
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        require(self.access.single_file(&fd).is_none())?;
        self.wasi.read_directory(fd).await
    }

    async fn stat_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        let path = self.narrow(&fd, path)?;
        self.wasi.stat_at(fd, follow, path).await
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let path = self.narrow(&fd, path)?;
        self.wasi.metadata_hash_at(fd, follow, path).await
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let path = self.narrow(&fd, path)?;
        self.wasi.readlink_at(fd, path).await
    }

    async fn set_times(
        &mut self,
        fd: Fd,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        require(self.access.may_change(&self.real_path(&fd)?))?;
        self.wasi.set_times(fd, accessed, modified).await
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        _: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let entry = self.writable_entry(fd, path).await?;
        let stay = PathFlags::empty();
        at!(self, entry, |at| self
            .wasi
            .set_times_at(at, stay, entry.name, accessed, modified)
            .await)
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        // Making each folder of a path in turn must get past those that exist.
        if self
            .stat_at(borrow(&fd), PathFlags::empty(), path.clone())
            .await
            .is_ok()
        {
            return Err(ErrorCode::Exist.into());
        }
        let entry = self.movable_entry(fd, path).await?;
        at!(self, entry, |at| self
            .wasi
            .create_directory_at(at, entry.name)
            .await)
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let entry = self.movable_entry(fd, path).await?;
        at!(self, entry, |at| self
            .wasi
            .remove_directory_at(at, entry.name)
            .await)
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let entry = self.movable_entry(fd, path).await?;
        at!(self, entry, |at| self
            .wasi
            .unlink_file_at(at, entry.name)
            .await)
    }

    async fn rename_at(
        &mut self,
        fd: Fd,
        path: String,
        new_fd: Fd,
        new_path: String,
    ) -> FsResult<()> {
        let from = self.movable_entry(fd, path).await?;
        let to = self.movable_entry(new_fd, new_path).await?;
        at!(self, from, |old| at!(self, to, |new| self
            .wasi
            .rename_at(old, from.name, new, to.name)
            .await))
    }

    /// A hard link would give a protected file a second, writable name.
    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    /// A symbolic link would lead programs outside the sandbox wherever the guest likes.
    async fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.access.forget(&fd);
        HostDescriptor::drop(&mut self.wasi, fd)
    }
}

impl HostDirectoryEntryStream for Files<'_> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.wasi.read_directory_entry(stream).await
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        HostDirectoryEntryStream::drop(&mut self.wasi, stream)
    }
}

impl types::Host for Files<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.wasi.convert_error_code(error)
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.wasi.filesystem_error_code(error)
    }
}
