//! Finds the files that Python, JavaScript and other scripts load.
//!
//! The search is textual and errs towards finding too much: a candidate is
//! pinned if it exists, and otherwise watched in case it appears.

use std::path::{Path, PathBuf};

use super::PinError;
use super::disk::Kind;
use super::findings::Gap;
use super::kinds::{self, JAVASCRIPT, Language, among};
use super::survey::{Lead, Reach, Survey};

const PYTHON_STDLIB: &str = include_str!("python_stdlib.txt");
const NODE_BUILTINS: &str = "assert async_hooks buffer bun child_process cluster console constants \
    crypto dgram dns events fs http http2 https module net os path perf_hooks process querystring \
    readline stream string_decoder timers tls tty url util v8 vm worker_threads zlib";

impl Survey<'_> {
    /// Follows `path` if it is a file, and says whether it is.
    fn load(
        &mut self,
        path: PathBuf,
        import_roots: &[PathBuf],
        reach: Reach,
    ) -> Result<bool, PinError> {
        let is_file = !path.as_os_str().as_encoded_bytes().contains(&0)
            && self.disk.kind(&path)? == Kind::File;
        if is_file {
            self.follow(Lead {
                path,
                language: None,
                reach,
                import_roots: import_roots.to_vec(),
            })?;
        }
        Ok(is_file)
    }

    /// Every source file that `text` mentions. In `$DIR/lib/x.sh` the start is
    /// unknown, so each tail of a path is tried against `folder`.
    pub(super) fn mentions(&mut self, text: &str, folder: &Path) -> Result<(), PinError> {
        let is_path_char = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
        let quoted = text
            .split(['"', '\''])
            .filter(|piece| piece.contains(' ') && !piece.contains('\n'));
        let tokens = text.split(|c| !is_path_char(c)).chain(quoted);
        for token in tokens.filter(|token| token.len() < 256) {
            if !kinds::is_source(token) {
                self.other_mention(token, folder)?;
                continue;
            }
            let tails = token
                .match_indices('/')
                .map(|(slash, _)| &token[slash + 1..]);
            for tail in std::iter::once(token).chain(tails) {
                if self.load(folder.join(tail), &[], Reach::Mentions)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A mention of a program that has no extension, or of settings.
    fn other_mention(&mut self, token: &str, folder: &Path) -> Result<(), PinError> {
        let is_settings = kinds::is_settings(token.as_ref());
        if !is_settings && !token.starts_with("./") || token.contains('\0') {
            return Ok(());
        }
        let path = folder.join(token.trim_start_matches('/'));
        if self.disk.kind(&path)? == Kind::File {
            if is_settings {
                self.gaps
                    .insert(Gap::Data(kinds::file_name(&path).to_owned()));
            } else if path.extension().is_none() && self.disk.is_program(&path)? {
                self.load(path, &[], Reach::Mentions)?;
            }
        }
        Ok(())
    }

    /// Notes `-I` and `-E`, under which Python ignores the bytecode folder that it is given.
    pub(super) fn note_python_option(&mut self, option: &str) {
        self.reads_bytecode |= option.starts_with('-') && option.contains(['I', 'E']);
    }

    pub(super) fn python(
        &mut self,
        text: &str,
        folder: &Path,
        roots: &[PathBuf],
        reach: Reach,
    ) -> Result<(), PinError> {
        let mut roots = roots.to_vec();
        if roots.is_empty() {
            roots.push(folder.to_owned());
        }
        if text.contains("sys.path") {
            self.gaps.insert(Gap::Computed);
            let is_inside =
                |folder: &&Path| self.in_project(folder).or(self.in_plugin(folder)).is_some();
            let near = folder
                .ancestors()
                .take(2)
                .chain(folder.ancestors().take_while(is_inside));
            roots.extend(near.flat_map(|near| [near.to_owned(), near.join("lib")]));
            roots.sort();
            roots.dedup();
        }
        self.python_shadows(&roots, reach)?;
        for module in python_imports(text) {
            let name = module.trim_start_matches('.');
            if let Some(levels) = (module.len() - name.len()).checked_sub(1) {
                if let Some(package) = folder.ancestors().nth(levels) {
                    self.python_module(package, name, &roots, reach)?;
                }
                continue;
            }
            let package = name.split('.').next().unwrap_or(name);
            let mut is_found = among(PYTHON_STDLIB, package) || package.starts_with("__");
            for root in &roots {
                is_found |= !self.python_module(root, name, &roots, reach)?.is_empty();
            }
            if !is_found {
                self.gaps.insert(Gap::Package(package.to_owned()));
            }
        }
        Ok(())
    }

    /// Files that would be imported in place of the standard library's, which imports itself too.
    pub(super) fn python_shadows(
        &mut self,
        roots: &[PathBuf],
        reach: Reach,
    ) -> Result<(), PinError> {
        for root in roots {
            if self.disk.kind(root)? == Kind::Folder && self.shadowed.insert(root.clone()) {
                for (path, _) in self.disk.list(root)?.iter() {
                    if among(PYTHON_STDLIB, module_name(path)) {
                        self.python_module(root, module_name(path), roots, reach)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Follows each file that importing `dotted` from `root` would run, and returns them.
    pub(super) fn python_module(
        &mut self,
        root: &Path,
        dotted: &str,
        roots: &[PathBuf],
        reach: Reach,
    ) -> Result<Vec<PathBuf>, PinError> {
        let mut files = Vec::new();
        let mut package = root.to_owned();
        for (depth, name) in dotted.split('.').chain(["__init__"]).enumerate() {
            if name.is_empty() || self.disk.kind(&package)? != Kind::Folder {
                break;
            }
            let mut listings = vec![self.disk.list(&package)?];
            let bytecode = package.join("__pycache__");
            if self.reads_bytecode && self.disk.kind(&bytecode)? == Kind::Folder {
                listings.push(self.disk.list(&bytecode)?);
            }
            for (path, _) in listings.iter().flat_map(|listing| listing.iter()) {
                let stem = module_name(path);
                let is_module = matches!(
                    path.extension().and_then(|e| e.to_str()),
                    Some("py" | "pyc" | "so")
                );
                let is_imported = stem == name || depth > 0 && stem == "__init__";
                if is_module && is_imported && self.load(path.clone(), roots, reach)? {
                    files.push(path.clone());
                }
            }
            package.push(name);
        }
        Ok(files)
    }

    pub(super) fn javascript(
        &mut self,
        text: &str,
        folder: &Path,
        reach: Reach,
    ) -> Result<(), PinError> {
        for specifier in specifiers(text, &["require", "import", "from"]) {
            if specifier.starts_with(['.', '/']) {
                for path in self.javascript_files(&folder.join(specifier))? {
                    self.load(path, &[], reach)?;
                }
                continue;
            }
            let segments = if specifier.starts_with('@') { 2 } else { 1 };
            let package = specifier
                .split('/')
                .take(segments)
                .collect::<Vec<_>>()
                .join("/");
            if !among(NODE_BUILTINS, &package)
                && !package.starts_with("node:")
                && !package.starts_with("bun:")
            {
                self.note_package(&package, folder)?;
                self.gaps.insert(Gap::Package(package));
            }
        }
        Ok(())
    }

    /// The files that Node, Bun or a TypeScript loader may take `path` to mean.
    pub(super) fn javascript_files(&mut self, path: &Path) -> Result<Vec<PathBuf>, PinError> {
        let mut candidates = Vec::new();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => {}
            Some(extension) if Language::of(path).is_some() => {
                candidates.extend([
                    path.to_owned(),
                    path.with_extension(extension.replace("js", "ts")),
                ]);
                candidates.dedup();
            }
            _ => {
                let stem = match self.disk.kind(path)? {
                    Kind::Folder => {
                        candidates.push(path.join("package.json"));
                        vec![path.to_owned(), path.join("index")]
                    }
                    _ => vec![path.to_owned()],
                };
                candidates.push(path.to_owned());
                for extension in JAVASCRIPT.split(' ') {
                    candidates.extend(stem.iter().map(|stem| stem.with_added_extension(extension)));
                }
            }
        }
        let mut files = Vec::new();
        for candidate in candidates {
            if self.disk.kind(&candidate)? == Kind::File {
                files.push(candidate);
            }
        }
        Ok(files)
    }

    /// Ruby's, Perl's, PHP's and Lua's ways to load a file by its path.
    pub(super) fn relative_loads(
        &mut self,
        text: &str,
        folder: &Path,
        reach: Reach,
    ) -> Result<(), PinError> {
        let keywords = [
            "require",
            "require_relative",
            "require_once",
            "include",
            "load",
            "dofile",
        ];
        for specifier in specifiers(text, &keywords) {
            let path = folder.join(specifier);
            for candidate in [
                path.with_added_extension("rb"),
                path.with_added_extension("lua"),
                path,
            ] {
                if kinds::is_source(&candidate) {
                    self.load(candidate, &[], reach)?;
                }
            }
        }
        Ok(())
    }
}

fn module_name(path: &Path) -> &str {
    kinds::file_name(path).split('.').next().unwrap_or_default()
}

/// The dotted names that Python `text` may import. `from a import b` gives `a.b`.
fn python_imports(text: &str) -> Vec<String> {
    let is_name = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_.".contains(c))
    };
    let text = text.replace("\\\n", " ");
    let mut modules = Vec::new();
    let mut statements = text
        .split(['\n', ';', ':'])
        .map(|line| line.split('#').next().unwrap_or(line).trim());
    while let Some(statement) = statements.next() {
        let from = statement
            .strip_prefix("from ")
            .and_then(|rest| rest.split_once(" import"));
        let plain = statement.strip_prefix("import ").map(|names| ("", names));
        let Some((package, names)) = from.or(plain) else {
            continue;
        };
        let package = package.trim();
        if !is_name(&package) {
            continue;
        }
        let mut names = names.to_owned();
        if names.contains('(') && !names.contains(')') {
            for line in statements.by_ref() {
                names.extend([" ", line]);
                if line.contains(')') {
                    break;
                }
            }
        }
        let dot = if package.is_empty() || package.ends_with('.') {
            ""
        } else {
            "."
        };
        for item in names.split([',', '(', ')']) {
            if let [name] | [name, "as", _] = item.split_whitespace().collect::<Vec<_>>()[..] {
                let name = Some(name).filter(is_name).unwrap_or("__init__");
                modules.push(format!("{package}{dot}{name}"));
            }
        }
    }
    modules.extend(
        specifiers(&text, &["import_module", "__import__"])
            .filter(is_name)
            .map(str::to_owned),
    );
    modules
}

/// The quoted names that follow one of `keywords`, as in `require('./x')` or `from "y"`.
fn specifiers<'t>(text: &'t str, keywords: &[&str]) -> impl Iterator<Item = &'t str> {
    keywords
        .iter()
        .flat_map(|keyword| text.match_indices(*keyword))
        .filter_map(|(at, keyword)| {
            if text[..at].ends_with(|c: char| c.is_alphanumeric() || "_'\"`".contains(c))
                || text[..at].ends_with('.') && keyword == "from"
            {
                return None;
            }
            let rest = text[at + keyword.len()..].trim_start_matches([' ', '\n', '(']);
            let rest = rest.strip_prefix(['\'', '"', '`'])?;
            let (end, _) = rest
                .char_indices()
                .take(256)
                .find(|(_, c)| "'\"`".contains(*c))?;
            let name = &rest[..end];
            let is_plain = |c: char| {
                c.is_alphanumeric() || "/._-@:".contains(c) || c == ' ' && name.starts_with('.')
            };
            (!name.is_empty() && name.chars().all(is_plain)).then_some(name)
        })
}
