//! `find` and `fd`: what they match, and what they do with it.

use super::batch::substitute;
use super::{delete_tree, run};
use crate::glob;
use crate::limits::MAX_DEPTH;
use crate::options::Options;
use crate::shell::Shell;
use crate::text::{FOUND, NAME, UNKNOWN, base_name, borrowed, is_among};

/// Tests with one argument that pick out some files and not others.
const SELECTIVE: &str = "-amin -anewer -atime -cmin -cnewer -ctime -gid -group -ilname -inum -links -lname \
    -mmin -mtime -perm -samefile -size -uid -used -user -xtype -context -Bmin -Btime";

/// What is known about a file that has passed the tests so far.
#[derive(Clone, Default)]
struct Match<'a> {
    /// Patterns, of which its name fits one. None means that it can be any file.
    names: Vec<&'a str>,
    /// Whether it is known not to be the folder where the search starts.
    below_root: bool,
    /// Whether it is known not to be a folder.
    plain: bool,
}

impl<'a> Match<'a> {
    fn narrow(&mut self, name: &'a str) {
        if self.names.is_empty() || self.names == [NAME] {
            self.names = vec![name];
        }
    }

    /// A file that is this or `other`.
    fn or(mut self, other: Self) -> Self {
        if self.names.is_empty() || other.names.is_empty() {
            self.names.clear();
        } else {
            self.names.extend(other.names);
        }
        self.below_root &= other.below_root;
        self.plain &= other.plain;
        self
    }

    fn paths(&self, root: &str) -> Vec<String> {
        let under = |name: &str| [root, "/", FOUND, name].concat();
        // A plain file is never `.git`, whatever its pattern.
        let named = |name: &&str| {
            if self.plain && glob::matches(name, ".git") {
                under(NAME)
            } else {
                under(name)
            }
        };
        match (&self.names[..], self.below_root || self.plain) {
            ([], true) => vec![under("*")],
            ([], false) => vec![root.to_owned(), under("*")],
            (names, _) => names.iter().map(named).collect(),
        }
    }
}

struct Search<'a, 'b> {
    roots: &'b [&'a str],
    args: &'b [&'a str],
    acted: bool,
}

pub(super) fn find(shell: &mut Shell, _: &str, mut args: &[&str]) {
    loop {
        args = match args {
            ["-D", _, rest @ ..] => rest,
            [flag, rest @ ..]
                if is_among(flag, "-H -L -P -E -X -d -s -x -f --") || flag.starts_with("-O") =>
            {
                rest
            }
            _ => break,
        };
    }
    let count = args
        .iter()
        .take_while(|arg| !arg.starts_with('-') && !matches!(**arg, "(" | "!"))
        .count();
    let (roots, args) = args.split_at(count);
    let default = if args.contains(&"-files0-from") {
        &[UNKNOWN]
    } else {
        &["."]
    };
    let mut search = Search {
        roots: if roots.is_empty() { default } else { roots },
        args,
        acted: false,
    };
    let mut found = Match::default();
    while !search.args.is_empty() {
        found = search.expression(shell, &Match::default(), 0);
    }
    if !search.acted {
        search.each_path(shell, &found, Shell::print_line);
    }
}

impl<'a> Search<'a, '_> {
    fn next(&mut self) -> Option<&'a str> {
        self.args.split_off_first().copied()
    }

    /// Follows the expression up to its closing parenthesis, for a file that is `given`.
    fn expression(&mut self, shell: &mut Shell, given: &Match<'a>, depth: usize) -> Match<'a> {
        let mut earlier: Option<Match> = None;
        let mut current = given.clone();
        let mut negated = false;
        while let Some(word) = self.next().filter(|&word| word != ")") {
            if !shell.spend(1 + current.names.len()) {
                break;
            }
            let mut tested = current.clone();
            match word {
                "!" | "-not" => {
                    negated = !negated;
                    continue;
                }
                "-o" | "-or" | "," => {
                    earlier = Some(earlier.map_or(current.clone(), |earlier| earlier.or(current)));
                    current = given.clone();
                    continue;
                }
                "(" if depth == MAX_DEPTH => shell.report_too_deep(),
                "(" => tested = self.expression(shell, &current, depth + 1),
                _ => self.primary(shell, word, &mut tested),
            }
            if !std::mem::take(&mut negated) {
                current = tested;
            }
        }
        earlier.map_or(current.clone(), |earlier| earlier.or(current))
    }

    fn primary(&mut self, shell: &mut Shell, word: &str, file: &mut Match<'a>) {
        match word {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                let pattern = self.next().unwrap_or("*");
                let ignores_case = word.starts_with("-i");
                if pattern.contains(".git/")
                    || ignores_case && base_name(pattern).eq_ignore_ascii_case(".git")
                {
                    file.narrow(".git");
                } else if !glob::matches_everything(pattern.trim_start_matches("./")) {
                    let name = base_name(pattern);
                    file.narrow(
                        if glob::matches_everything(name) || name.starts_with("..") {
                            NAME
                        } else {
                            name
                        },
                    );
                }
            }
            "-regex" | "-iregex" => {
                let regex = self.next().unwrap_or_default();
                if regex.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
                    file.narrow(NAME);
                }
            }
            "-type" => match self.next() {
                Some("f") => file.plain = true,
                Some("l" | "s" | "p") => file.narrow(NAME),
                _ => {}
            },
            "-mindepth" => file.below_root |= self.next() != Some("0"),
            "-maxdepth" | "-regextype" | "-fstype" | "-fprint" | "-fprint0" | "-fls"
            | "-files0-from" => drop(self.next()),
            "-fprintf" => drop((self.next(), self.next())),
            "-empty" | "-nouser" | "-nogroup" | "-false" => file.narrow(NAME),
            "-delete" => self.each_path(shell, file, delete_tree),
            "-print" | "-print0" => self.each_path(shell, file, Shell::print_line),
            "-printf" => {
                self.next();
                self.acted = true;
                shell.print_line(UNKNOWN);
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                self.execute(shell, file, word.ends_with("dir"))
            }
            _ if is_among(word, SELECTIVE) || word.starts_with("-newer") => {
                self.next();
                file.narrow(NAME);
            }
            _ => {}
        }
    }

    fn execute(&mut self, shell: &mut Shell, file: &mut Match, beside_file: bool) {
        let args = self.args;
        let ends =
            |at: usize| args[at] == ";" || args[at] == "+" && at > 0 && args[at - 1].contains("{}");
        let end = (0..args.len()).find(|&at| ends(at)).unwrap_or(args.len());
        self.args = args.get(end + 1..).unwrap_or_default();
        self.each_path(shell, file, |shell, path| {
            shell.subshell(|shell| {
                let path = if beside_file {
                    shell.resolve(path)
                } else {
                    path.to_owned()
                };
                if beside_file && let Some((folder, _)) = path.split_once(FOUND) {
                    shell.change_directory(folder);
                }
                let argv = substitute(shell, &args[..end], "{}", &path);
                run(shell, &borrowed(&argv));
            });
        });
        // A command can be a test itself, as in `-exec grep -q x {} ; -delete`.
        if args
            .first()
            .is_some_and(|name| is_among(name, "grep test [ cmp"))
        {
            file.narrow(NAME);
        }
    }

    fn each_path<'s>(
        &mut self,
        shell: &mut Shell<'s>,
        file: &Match,
        act: impl Fn(&mut Shell<'s>, &str),
    ) {
        self.acted = true;
        for path in self.roots.iter().flat_map(|root| file.paths(root)) {
            if !shell.spend(8 + path.len()) {
                return;
            }
            act(shell, &path);
        }
    }
}

pub(super) fn fd(shell: &mut Shell, _: &str, args: &[&str]) {
    const SPEC: &str = "e|extension= t|type= d|max-depth= E|exclude= S|size= changed-within= changed-before= \
        j|threads= c|color= base-directory|search-path=";
    let is_exec = |arg: &&str| matches!(*arg, "-x" | "-X" | "--exec" | "--exec-batch");
    let (args, command) = args.split_at(args.iter().position(is_exec).unwrap_or(args.len()));
    let options = Options::parse(SPEC, args);
    let (pattern, roots) = options.operands.split_first().unwrap_or((&"", &[]));
    let mut file = Match {
        below_root: true,
        ..Match::default()
    };
    if pattern.trim_matches(['^', '\\', '$']) == ".git" {
        file.narrow(".git");
    } else if pattern.bytes().any(|byte| byte.is_ascii_alphanumeric())
        || ["extension", "size", "changed-within", "changed-before"]
            .iter()
            .any(|test| options.has(test))
    {
        file.narrow(NAME);
    }
    let default = [options.value("search-path").unwrap_or(".")];
    let mut command = command.get(1..).unwrap_or_default().to_vec();
    let mut search = Search {
        roots: if roots.is_empty() { &default } else { roots },
        args: &[],
        acted: false,
    };
    if command.is_empty() {
        return search.each_path(shell, &file, Shell::print_line);
    }
    if !command.iter().any(|arg| arg.contains('{')) {
        command.push("{}");
    }
    search.args = &command;
    search.execute(shell, &mut file, false);
}
