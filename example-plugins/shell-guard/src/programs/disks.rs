//! Programs that write to disks.

use super::Program;
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{FOUND, UNKNOWN, is_among, shown};
use crate::{Finding, Rule};

pub(super) fn dd(shell: &mut Shell, _: &str, args: &[&str]) {
    let operand = |key| args.iter().rev().find_map(|arg| arg.strip_prefix(key));
    // Only a disk takes a boot image, or zeros without end.
    let suits_a_disk = operand("if=").is_some_and(|source| {
        source.ends_with(".iso")
            || is_among(source, "/dev/zero /dev/random /dev/urandom") && operand("count=").is_none()
    });
    if suits_a_disk && operand("of=") == Some(UNKNOWN) {
        shell.report(Finding::new(Rule::DeviceOverwrite, "`dd` may overwrite a device").only_ask());
    }
    let content = shell.read(operand("if=").unwrap_or("-"));
    shell.write(
        operand("of=").unwrap_or("/dev/stdout"),
        content.to_string(),
        false,
    );
}

/// The program called `name`, if it formats, wipes or partitions.
pub(super) fn tool(name: &str) -> Option<Program> {
    let known = matches!(
        name,
        "mkfs"
            | "mke2fs"
            | "mkswap"
            | "mkdosfs"
            | "mkntfs"
            | "newfs"
            | "blkdiscard"
            | "shred"
            | "wipefs"
            | "fdisk"
            | "sfdisk"
            | "gdisk"
            | "sgdisk"
            | "cfdisk"
            | "parted"
            | "cryptsetup"
            | "badblocks"
            | "nvme"
            | "pvcreate"
            | "diskutil"
            | "ddrescue"
            | "hdparm"
    );
    (known || name.starts_with("mkfs.") || name.starts_with("newfs_")).then_some(overwrite)
}

fn overwrite(shell: &mut Shell, name: &str, args: &[&str]) {
    let has = |words| args.iter().any(|arg| is_among(arg, words));
    let writes = match name {
        "wipefs" => {
            let options = Options::parse("a|all o|offset= n|no-act t|types=", args);
            (options.has("all") || options.has("offset")) && !options.has("no-act")
        }
        "fdisk" | "sfdisk" | "gdisk" => !has("-l -lu --list -d --dump -J --json -s -V --verify"),
        "sgdisk" => !has("-p --print -i -v --verify") || has("-Z -z -o --zap-all --zap --clear"),
        "parted" => has("mklabel mktable mkpart rm resizepart"),
        "cryptsetup" => has("luksFormat erase luksErase reencrypt"),
        "badblocks" => Options::parse("w", args).has("w"),
        "nvme" => has("format sanitize write write-zeroes"),
        "hdparm" => has("--security-erase --security-erase-enhanced --write-sector"),
        "diskutil" => {
            let verbs =
                "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat";
            if args
                .iter()
                .any(|arg| is_among(&arg.to_ascii_lowercase(), verbs))
            {
                shell.report(Finding::new(
                    Rule::DeviceOverwrite,
                    "This `diskutil` command erases a disk",
                ));
            }
            false
        }
        _ => true,
    };
    let operands = Options::parse("L= n|iterations= t|type= random-source=", args).operands;
    // The first operand of `ddrescue` is what it reads.
    for path in operands
        .iter()
        .skip(usize::from(name == "ddrescue"))
        .filter(|_| writes)
    {
        if *path == UNKNOWN && name != "shred" {
            let what = format!("`{}` may overwrite a device", shown(name));
            shell.report(Finding::new(Rule::DeviceOverwrite, what).only_ask());
        }
        if path.contains(FOUND) {
            super::delete_tree(shell, path);
        }
        shell.write(path, UNKNOWN.to_owned(), false);
    }
    shell.print_line(UNKNOWN);
}
