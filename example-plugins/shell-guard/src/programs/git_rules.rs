//! Which git subcommands discard uncommitted work or force a push.

use super::git::{FORCED_PUSH, WORKING_DIFF, setting};
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{FOUND, base_name, is_among, is_unknown};
use crate::{Finding, Rule, glob};

/// Endings that mark the lone operand of `git checkout` as a file and not a branch.
const FILE_ENDINGS: &str = "c cc cfg conf cpp cs css csv ex go h hpp html ini java js json jsx kt lock \
    lua md mjs mod php py rb rs scss sh sql sum svelte swift tf toml ts tsx txt vue xml yaml yml \
    astro bash cjs dart exs gif gradle graphql hs ico ipynb jpg kts less mdx pdf png prisma properties \
    proto rst scala snap svg webp zig";

/// Folders that hold source, and that nobody names a branch after.
const SOURCE_FOLDERS: &str = "src lib packages crates internal pkg assets public tests vendor";

/// These mark a branch whatever its ending, as in `renovate/next.js`.
const BRANCH_PREFIXES: &str =
    "origin upstream feature feat fix bugfix hotfix chore release dependabot renovate";

pub(super) fn objection(shell: &mut Shell, subcommand: &str, args: &[&str]) -> Option<Finding> {
    let read = |spec| Some(Options::parse(spec, args)).filter(|options| !options.has("help"));
    let form = match subcommand {
        "push" => {
            let options =
                read("h|help f|force mirror n|dry-run o|push-option= repo= exec|receive-pack=")?;
            return push(shell, &options);
        }
        "reset" => reset(&read("hard merge h|help pathspec-from-file=")?),
        "checkout" => checkout(args),
        "switch" => {
            let options =
                read("h|help f|force|discard-changes c|C|create|force-create= orphan= t|track?")?;
            options
                .has("discard-changes")
                .then_some("switch --discard-changes")
        }
        "restore" => restore(&read(
            "h|help|version W|worktree S|staged p|patch s|source= pathspec-from-file= conflict= U|unified= \
             inter-hunk-context=",
        )?),
        "clean" => {
            let options = read("h|help f|force n|dry-run i|interactive e|exclude=")?;
            let needs_no_force =
                setting(shell, "clean.requireForce").is_some_and(|value| &*value != "true");
            let deletes = options.has("force") || options.has("interactive") || needs_no_force;
            (deletes && !options.has("dry-run")).then_some("clean")
        }
        "rm" => {
            let options = read("h|help f|force n|dry-run cached pathspec-from-file=")?;
            (options.has("force") && !options.has("dry-run") && !options.has("cached"))
                .then_some("rm --force")
        }
        "stash" => match read("h|help m|message=")?.operands.first() {
            Some(&"drop") => Some("stash drop"),
            Some(&"clear") => Some("stash clear"),
            _ => None,
        },
        "worktree" | "submodule" => {
            let options = read("h|help f|force")?;
            match *options.operands.first().filter(|_| options.has("force"))? {
                "remove" => Some("worktree remove --force"),
                "deinit" => Some("submodule deinit --force"),
                "update" => Some("submodule update --force"),
                _ => None,
            }
        }
        "checkout-index" => {
            let options = read("h|help f|force prefix=")?;
            (options.has("force") && !options.has("prefix")).then_some("checkout-index --force")
        }
        "read-tree" => {
            let options = read("h|help reset u n|dry-run")?;
            (options.has("reset") && options.has("u") && !options.has("dry-run"))
                .then_some("read-tree --reset -u")
        }
        "apply" => {
            let options = read("h|help R|reverse check cached p= exclude= include=")?;
            let changes_files = !options.has("check") && !options.has("cached");
            (options.has("reverse") && changes_files && reads_working_diff(shell, &options))
                .then_some("diff | git apply --reverse")
        }
        "update-ref" => {
            let options = read("h|help d m=")?;
            (options.has("d") && options.operands.first() == Some(&"refs/stash"))
                .then_some("update-ref -d refs/stash")
        }
        "reflog" => reflog(&read("h|help n|dry-run all expire= expire-unreachable=")?),
        _ => None,
    }?;
    Some(Finding::new(
        Rule::GitDiscard,
        format!("`git {form}` discards uncommitted work"),
    ))
}

fn push(shell: &mut Shell, options: &Options) -> Option<Finding> {
    let form = if options.has("dry-run") {
        return None;
    } else if options.has("force") {
        "--force"
    } else if options.has("mirror") || setting(shell, FORCED_PUSH).is_some() {
        "--mirror"
    } else if options
        .operands
        .iter()
        .any(|refspec| refspec.starts_with('+'))
    {
        "+REFSPEC"
    } else {
        return None;
    };
    Some(Finding::new(
        Rule::GitForcePush,
        format!("`git push {form}` can overwrite other people's commits"),
    ))
}

/// Whether the patch to apply is the uncommitted work itself, with no copy in a file.
fn reads_working_diff(shell: &mut Shell, options: &Options) -> bool {
    let path = options.operands.first().unwrap_or(&"-");
    (*path == "-" || path.starts_with("/dev/")) && shell.read(path).contains(WORKING_DIFF)
}

/// All stashes but the newest exist only in a reflog.
fn reflog(options: &Options) -> Option<&'static str> {
    let (action, refs) = options.operands.split_first()?;
    let has_stash = options.has("all")
        || refs
            .iter()
            .any(|name| name.trim_start_matches("refs/").starts_with("stash"));
    let empties = match *action {
        "expire" => matches!(options.value("expire"), Some("now" | "all" | "0")),
        action => is_among(action, "delete drop"),
    };
    (has_stash && empties && !options.has("dry-run")).then_some("reflog expire")
}

fn reset(options: &Options) -> Option<&'static str> {
    if options.has("hard") {
        Some("reset --hard")
    } else {
        options.has("merge").then_some("reset --merge")
    }
}

fn restore(options: &Options) -> Option<&'static str> {
    let changes_files = options
        .state("worktree")
        .unwrap_or_else(|| options.state("staged").is_none());
    let has_target =
        !options.operands.is_empty() || options.has("patch") || options.has("pathspec-from-file");
    (changes_files && has_target).then_some("restore")
}

fn checkout(args: &[&str]) -> Option<&'static str> {
    const SPEC: &str = "h|help f|force p|patch pathspec-from-file= b|B|orphan= t|track? recurse-submodules? \
        conflict= U|unified= inter-hunk-context= 2|3|ours|theirs";
    let mut options = Options::parse(SPEC, args);
    // A mode that is set apart from its option is a slip, and names no commit.
    if options.before_dashes.is_none()
        && (options.has("track") || options.has("recurse-submodules"))
    {
        options
            .operands
            .retain(|operand| !is_among(operand, "direct inherit checkout on-demand"));
    }
    if options.has("help") {
        return None;
    } else if options.has("force") {
        return Some("checkout --force");
    }
    let has_paths = match (options.before_dashes, &options.operands[..]) {
        (Some(count), operands) => count < operands.len(),
        _ if options.has("orphan") => false,
        (None, []) => false,
        (None, [operand]) => options.has("theirs") || is_path(operand),
        // In `git checkout $FLAGS main`, the variable is not a commit.
        (None, [first, second]) if is_unknown(first) => is_path(second),
        (None, _) => true,
    };
    (has_paths || options.has("patch") || options.has("pathspec-from-file"))
        .then_some("checkout -- PATH")
}

/// Whether `operand` cannot be a branch, or is far more likely a file.
fn is_path(operand: &str) -> bool {
    operand.starts_with(['.', '/', ':'])
        || operand.ends_with('/')
        || operand.contains("/.")
        || operand.contains(FOUND)
        || glob::is_pattern(operand)
        || operand
            .rsplit_once('.')
            .is_some_and(|(_, ending)| is_among(ending, FILE_ENDINGS))
            && !operand
                .split_once('/')
                .is_some_and(|(prefix, _)| is_among(prefix, BRANCH_PREFIXES))
        || is_among(
            operand.split('/').next().unwrap_or_default(),
            SOURCE_FOLDERS,
        )
        || is_among(
            base_name(operand),
            "Makefile Dockerfile Gemfile LICENSE README",
        )
}
