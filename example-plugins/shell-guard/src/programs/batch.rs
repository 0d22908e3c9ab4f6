//! `xargs` and GNU `parallel`, which turn their input into commands.

use super::run;
use crate::limits::COMMAND_WORK;
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{NAME, UNKNOWN, base_name, borrowed, quoted};

pub(super) fn xargs(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= \
        P|max-procs= s|max-chars= R= S= process-slot-var=";
    let options = Options::leading(SPEC, args);
    let command = if options.operands.is_empty() {
        &["echo"]
    } else {
        &options.operands[..]
    };
    let placeholder = options.value("I").or(options.value("J")).or_else(|| {
        options.has("replace").then(|| {
            options
                .value("replace")
                .filter(|text| !text.is_empty())
                .unwrap_or("{}")
        })
    });
    let placeholder =
        placeholder.filter(|text| !text.is_empty() && command.iter().any(|arg| arg.contains(text)));
    let input = shell.read(options.value("arg-file").unwrap_or("-"));
    let delimiter = options
        .value("delimiter")
        .filter(|text| text.len() == 1)
        .unwrap_or_default();
    let limit = options
        .value("max-args")
        .and_then(|count| count.parse().ok())
        .filter(|&count| count > 0);
    let run_batches = |shell: &mut Shell, separators: &str| {
        let items = items(shell, &input, separators);
        let size = if placeholder.is_some() {
            1
        } else {
            limit.unwrap_or(items.len())
        };
        for batch in items.chunks(size) {
            if !shell.spend(COMMAND_WORK + command.len()) {
                return;
            }
            let filled =
                placeholder.map(|placeholder| substitute(shell, command, placeholder, batch[0]));
            let argv = filled
                .as_deref()
                .map_or_else(|| [command, batch].concat(), borrowed);
            shell.with_input(UNKNOWN, |shell| shell.subshell(|shell| run(shell, &argv)));
        }
    };
    if placeholder.is_some() || options.has("null") || options.has("delimiter") {
        return run_batches(shell, delimiter);
    }
    run_batches(shell, " \t");
    // Quotes in the input can keep a line in one piece, which matters where it may become code.
    if input.contains(' ') && command.contains(&"-c") {
        shell.guess(|shell| run_batches(shell, ""));
    }
}

/// `input` cut at line ends and `separators`. With no input, the command still runs once.
fn items<'a>(shell: &mut Shell, input: &'a str, separators: &str) -> Vec<&'a str> {
    let items: Vec<_> = input
        .split(|char| matches!(char, '\n' | '\0') || separators.contains(char))
        .map(|item| item.trim_matches(['"', '\'']))
        .filter(|item| !item.is_empty() && shell.spend(8))
        .collect();
    if items.is_empty() { vec![""] } else { items }
}

/// `template` with `item` in place of each `placeholder`.
pub(super) fn substitute(
    shell: &mut Shell,
    template: &[&str],
    placeholder: &str,
    item: &str,
) -> Vec<String> {
    let fill = |arg: &&str| {
        let growth = arg.matches(placeholder).count().saturating_mul(item.len());
        shell
            .spend(growth.saturating_add(arg.len()))
            .then(|| arg.replace(placeholder, item))
    };
    template.iter().map_while(fill).collect()
}

pub(super) fn parallel(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "j|P|jobs= a|arg-file= I= n|N|max-args= L= d|delimiter= C|colsep= S|sshlogin= slf|sshloginfile= \
        wd|workdir= results= joblog= tmpdir= timeout= delay= retries= halt= env= tagstring= block= load= memfree= \
        header= nice= tag spreadstdin|pipe dryrun|dry-run";
    let options = Options::leading(SPEC, args);
    let is_marker = |arg: &&str| arg.starts_with(":::");
    let (template, mut rest) = options.operands.split_at(
        options
            .operands
            .iter()
            .position(is_marker)
            .unwrap_or(options.operands.len()),
    );
    if options.has("pipe") {
        return shell.spawn(&template.join(" "), &[]);
    }
    let mut sources: Vec<Vec<String>> = options
        .values("arg-file")
        .map(|path| lines(shell, path))
        .collect();
    while let Some((marker, after)) = rest.split_first() {
        let items;
        (items, rest) = after.split_at(after.iter().position(is_marker).unwrap_or(after.len()));
        if marker.starts_with("::::") {
            sources.extend(items.iter().map(|path| lines(shell, path)));
        } else {
            sources.push(items.iter().map(|&item| item.to_owned()).collect());
        }
    }
    if sources.is_empty() {
        sources.push(lines(shell, "-"));
    }
    sources.retain(|source| !source.is_empty());
    let template = substitute(
        shell,
        template,
        options
            .value("I")
            .filter(|text| !text.is_empty())
            .unwrap_or("{}"),
        "{}",
    );
    let combinations = sources.iter().map(Vec::len).fold(1, usize::saturating_mul);
    for mut number in 0..combinations {
        let mut items = Vec::new();
        for source in &sources {
            items.push(source[number % source.len()].as_str());
            number /= source.len();
        }
        if options.has("dry-run") || !shell.spend(8 * items.len()) {
            return;
        }
        shell.subshell(|shell| {
            if options.has("sshlogin") || options.has("sshloginfile") {
                super::remote::leave_project(shell);
            }
            options
                .values("workdir")
                .for_each(|folder| shell.change_directory(folder));
            shell.with_input(UNKNOWN, |shell| job(shell, &template, &items));
        });
    }
}

fn lines(shell: &mut Shell, path: &str) -> Vec<String> {
    let text = shell.read(path);
    text.split(['\n', '\0'])
        .filter(|line| !line.is_empty() && shell.spend(8))
        .map(str::to_owned)
        .collect()
}

/// The template goes to a shell, or with `--quote` straight to a program. Both are judged.
fn job(shell: &mut Shell, template: &[String], items: &[&str]) {
    if template.is_empty() {
        return shell.spawn(&items.join(" "), &[]);
    }
    // Items are quoted, unless they are the command itself.
    let spell = if template[0].starts_with('{') {
        str::to_owned
    } else {
        quoted
    };
    let source = fill(shell, template, items, spell).join(" ");
    shell.spawn(&source, &[]);
    let argv = fill(shell, template, items, str::to_owned);
    run(shell, &borrowed(&argv));
}

/// `template` with its placeholders filled in, or with `items` added if it has none.
fn fill(
    shell: &mut Shell,
    template: &[String],
    items: &[&str],
    spell: fn(&str) -> String,
) -> Vec<String> {
    let mut used = false;
    let mut argv = Vec::new();
    for arg in template {
        let mut pieces = arg.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let placeholder = piece
                .split_once('}')
                .and_then(|(inside, after)| Some((replacement(inside, items)?, after)));
            used |= placeholder.is_some();
            let (value, after) = placeholder.map_or(("{".to_owned(), piece), |(value, after)| {
                (spell(&value), after)
            });
            if !shell.spend(value.len()) {
                return Vec::new();
            }
            filled.extend([&value, after]);
        }
        shell.spend(arg.len());
        argv.push(filled);
    }
    if !used {
        argv.extend(items.iter().map(|item| spell(item)));
    }
    argv
}

/// The value of `{inside}`, if that is a placeholder.
fn replacement(inside: &str, items: &[&str]) -> Option<String> {
    let (number, modifier) = inside.split_at(inside.bytes().take_while(u8::is_ascii_digit).count());
    let item = match number.parse::<usize>() {
        Ok(number) => items
            .get(number.wrapping_sub(1))
            .unwrap_or(&UNKNOWN)
            .to_string(),
        Err(_) => items.join(" "),
    };
    let stem = |path: &str| {
        path.rsplit_once('.')
            .map_or(path, |(stem, _)| stem)
            .replace('*', NAME)
    };
    Some(match modifier {
        "" => item,
        "/" => base_name(&item).to_owned(),
        "." => stem(&item),
        "/." => stem(base_name(&item)),
        "#" | "%" => NAME.to_owned(),
        _ if modifier == "//" || modifier.starts_with('=') => UNKNOWN.to_owned(),
        _ => return None,
    })
}
