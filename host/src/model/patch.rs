//! The files that an `apply_patch` call changes.

use super::FileWrite;

/// Each file that `patch` adds, updates, deletes or moves, with the lines that it gains.
///
/// This never refuses. Whatever the tool could take for a header counts as one,
/// so that a guard sees too many paths rather than too few.
pub(super) fn writes(patch: &str) -> Vec<FileWrite> {
    let mut files: Vec<(&str, Option<String>)> = Vec::new();
    // The file that gains the `+` lines, and whether its lines may be context.
    let (mut current, mut updating) = (None, false);
    for line in patch.lines() {
        if let Some(added) = line.strip_prefix('+') {
            if let Some((_, text)) = current.and_then(|index: usize| files.get_mut(index)) {
                text.get_or_insert_default().extend([added, "\n"]);
            }
            continue;
        }
        let header = line
            .trim()
            .strip_prefix("*** ")
            .and_then(|rest| rest.split_once(": "));
        let Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)) = header
        else {
            continue;
        };
        if updating && line.starts_with(' ') {
            // Most likely a line of context, so the section goes on.
            files.push((path, None));
            continue;
        }
        let text = match (verb, current) {
            ("Delete File", _) => None,
            ("Move to", Some(source)) => Some(files[source].1.take().unwrap_or_default()),
            _ => Some(String::new()),
        };
        current = Some(files.len());
        updating = matches!(verb, "Update File" | "Move to");
        files.push((path, text));
    }
    files
        .into_iter()
        .map(|(path, text)| FileWrite::new(path.trim(), text))
        .collect()
}

#[cfg(test)]
mod tests {
    fn writes(patch: &str) -> Vec<(String, Option<String>)> {
        let files = super::writes(patch);
        files
            .iter()
            .map(|file| (file.path.clone(), file.text().map(Into::into)))
            .collect()
    }

    fn file(path: &str, text: Option<&str>) -> (String, Option<String>) {
        (path.into(), text.map(Into::into))
    }

    #[test]
    fn every_kind_of_section_is_listed() {
        let patch = "*** Begin Patch\r\n*** Add File: a b.txt\r\n+one\r\n+*** Add File: not\r\n  *** Delete File: gone\n\
                     *** Update File: old\n*** Move to: new\n@@\n-x\n+y\n z\n*** End Patch";
        let expected = [
            file("a b.txt", Some("one\n*** Add File: not\n")),
            file("gone", None),
            file("old", None),
            file("new", Some("y\n")),
        ];
        assert_eq!(writes(patch), expected);
    }

    #[test]
    fn a_late_move_takes_the_files_lines_along() {
        let patch = "*** Update File: old\n@@\n+secret\n*** Move to: new\n";
        assert_eq!(
            writes(patch),
            [file("old", None), file("new", Some("secret\n"))]
        );
    }

    #[test]
    fn context_that_looks_like_a_header_cannot_take_a_files_lines() {
        let patch = "*** Update File: real\n@@\n *** Add File: decoy\n+secret\n";
        assert_eq!(
            writes(patch),
            [file("real", Some("secret\n")), file("decoy", None)]
        );
    }
}
