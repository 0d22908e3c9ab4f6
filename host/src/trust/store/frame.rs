//! Cached values with a checksum, so that a damaged one is made again and not believed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;

const CHECKSUM_BYTES: usize = 8;

/// Against accidents only: whoever can write the store can write checksums too.
fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}

/// `value` and its checksum. A path that is not UTF-8 cannot be encoded.
pub(in crate::trust) fn encode(value: &(impl Serialize + ?Sized)) -> Option<Vec<u8>> {
    let mut bytes = postcard::to_stdvec(value).ok()?;
    bytes.extend(checksum(&bytes));
    Some(bytes)
}

/// The encoded value in `frame`, if it is whole.
pub(in crate::trust) fn verify(frame: &[u8]) -> Option<&[u8]> {
    let (bytes, expected) = frame.split_last_chunk()?;
    (checksum(bytes) == *expected).then_some(bytes)
}

pub(in crate::trust) fn decode<T: DeserializeOwned>(frame: &[u8]) -> Option<T> {
    postcard::from_bytes(verify(frame)?).ok()
}

/// The name in `folder` of the file that caches `key`. No two binaries share
/// one, so an upgrade starts afresh and never meets another layout.
pub(in crate::trust) fn cache_name(folder: &str, key: impl Hash) -> String {
    static PROGRAM: LazyLock<Option<(u64, u64, i64, i64)>> = LazyLock::new(|| {
        let file = env::current_exe().and_then(fs::metadata).ok()?;
        Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
    });
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), *PROGRAM, key).hash(&mut hasher);
    format!("{folder}/{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_goes_unnoticed() {
        let frame = encode("a value").unwrap();
        assert_eq!(decode::<String>(&frame).unwrap(), "a value");
        for at in 0..frame.len() {
            let mut flipped = frame.clone();
            flipped[at] ^= 1;
            assert_eq!(decode::<String>(&flipped), None);
            assert_eq!(decode::<String>(&frame[..at]), None);
        }
    }
}
