//! Collects the files that make up a handler.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::disk::{self, Disk, Stamp};
use super::expand::Scope;
use super::findings::{Gap, LaunchProblem};
use super::kinds::{self, Language, Role};
use super::needs::Needs;
use super::{Pin, PinError, PinnedFile};
use crate::command::syntax::Script;
use crate::command::{Action, HandlerSpec, Site};
use crate::model::Digest;

/// Longer scripts are pinned, but not searched for the files that they load.
const MAX_SEARCHED_BYTES: u64 = 4 << 20;

/// How much shell text is expanded in all. `eval` can make a short script endless.
const BUDGET_BYTES: usize = 16 << 20;

/// How much comes with a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// The files that it loads or runs.
    Loads,
    /// Those, and every source file that it mentions: for a script whose folder is not its own.
    Mentions,
}

/// A pinned script that has yet to be searched.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Lead {
    pub path: PathBuf,
    /// The language of the interpreter that is given the script, if one is.
    pub language: Option<Language>,
    pub reach: Reach,
    /// Where Python looks for its modules, besides the script's own folder.
    pub import_roots: Vec<PathBuf>,
}

pub(super) struct Found {
    real: PathBuf,
    pub digest: Option<Digest>,
    stamp: Stamp,
}

pub(super) struct Survey<'a> {
    pub site: &'a Site,
    /// The site with its links followed.
    pub real: Site,
    pub disk: Disk<'a>,
    pub gaps: BTreeSet<Gap>,
    pub problems: BTreeSet<LaunchProblem>,
    pub programs: BTreeSet<String>,
    pub needs: Needs,
    /// Whether Python is told to ignore its environment, and so reads `__pycache__`.
    pub reads_bytecode: bool,
    /// Whether the command line finds its scripts through the project. If not,
    /// names are absolute, and a user's hook has one digest in every project.
    uses_project: bool,
    pub files: BTreeMap<PathBuf, Found>,
    pub folders: BTreeSet<PathBuf>,
    /// Links to folders, found in pinned folders.
    pub links: BTreeMap<PathBuf, PathBuf>,
    budget: usize,
    leads: Vec<Lead>,
    followed: HashSet<Lead>,
    /// Files whose text has been read into a shell.
    pub sourced: HashSet<PathBuf>,
    /// Folders that have been checked for stand-ins for the Python library.
    pub shadowed: HashSet<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn new(site: &'a Site, mut disk: Disk<'a>) -> Result<Self, PinError> {
        let mut real = site.clone();
        real.project = disk.resolve(&site.project)?;
        for folder in real.plugin_root.iter_mut().chain(&mut real.home) {
            if let Ok(resolved) = disk.resolve(folder) {
                *folder = resolved;
            }
        }
        Ok(Self {
            site,
            real,
            disk,
            gaps: BTreeSet::new(),
            problems: BTreeSet::new(),
            programs: BTreeSet::new(),
            needs: Needs::default(),
            reads_bytecode: false,
            uses_project: false,
            files: BTreeMap::new(),
            folders: BTreeSet::new(),
            links: BTreeMap::new(),
            budget: BUDGET_BYTES,
            leads: Vec::new(),
            followed: HashSet::new(),
            sourced: HashSet::new(),
            shadowed: HashSet::new(),
        })
    }

    pub fn pin(mut self, spec: &HandlerSpec) -> Result<Pin, PinError> {
        let mut scope = self.scope(None, Reach::Loads);
        self.needs.note_code(&spec.action.to_string());
        match &spec.action {
            Action::Shell(line) => self.shell(&Script::parse(line), &mut scope)?,
            Action::Exec { program, args } => {
                let words = std::iter::once(program).chain(args);
                let argv: Vec<_> = words.map(|word| self.placeholders(word, &scope)).collect();
                self.invoke(&argv, None, &mut scope)?;
            }
            Action::McpTool { server, .. } => {
                self.gaps.insert(Gap::McpServer(server.clone()));
            }
        }
        while let Some(lead) = self.leads.pop() {
            self.search(&lead)?;
        }
        self.pin_folders()?;
        Ok(self.seal(spec))
    }

    fn scope(&self, script: Option<&Path>, reach: Reach) -> Scope {
        let own_path = |name: &str| Some((name.to_owned(), script?.to_str()?.to_owned()));
        Scope {
            variables: ["0", "BASH_SOURCE"]
                .into_iter()
                .filter_map(own_path)
                .collect::<HashMap<_, _>>(),
            functions: HashSet::new(),
            directories: vec![self.site.project.to_string_lossy().into_owned()],
            script: script.map(Path::to_owned),
            reach,
            is_certain: script.is_none(),
            depth: 0,
        }
    }

    /// Whether there is budget left to look at this many more bytes of shell.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes);
        self.budget > 0
    }

    pub fn note_project_use(&mut self, scope: &Scope) {
        self.uses_project |= scope.script.is_none();
    }

    /// `path` relative to the project, if it is inside.
    pub fn in_project<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        [&self.site.project, &self.real.project]
            .into_iter()
            .find_map(|root| path.strip_prefix(root).ok())
    }

    /// Whether the agent was started in home or above, where most files are no project's.
    pub fn is_project_home(&self) -> bool {
        self.real
            .home
            .as_ref()
            .is_some_and(|home| home.starts_with(&self.real.project))
    }

    pub fn in_plugin<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let roots = self.site.plugin_root.iter().chain(&self.real.plugin_root);
        roots
            .into_iter()
            .find_map(|root| path.strip_prefix(root).ok())
    }

    /// Pins one file, and returns where it really is.
    pub fn pin_file(&mut self, path: &Path) -> Result<PathBuf, PinError> {
        if let Some(found) = self.files.get(path) {
            return Ok(found.real.clone());
        }
        let real = self.disk.resolve(path)?;
        self.pin_resolved(path, real.clone())?;
        Ok(real)
    }

    pub fn pin_resolved(&mut self, path: &Path, real: PathBuf) -> Result<(), PinError> {
        let stamp = self.disk.stamp(path)?;
        let digest = if self.is_installed(&real) {
            None
        } else {
            Some(self.disk.digest(path, stamp)?)
        };
        self.files.insert(
            path.to_owned(),
            Found {
                real,
                digest,
                stamp,
            },
        );
        Ok(())
    }

    /// Pins a script, and in time whatever it loads.
    pub fn follow(&mut self, mut lead: Lead) -> Result<(), PinError> {
        let real = self.pin_file(&lead.path)?;
        // Scripts that load each other through `..` must not make ever longer paths.
        if lead
            .path
            .components()
            .any(|part| part == Component::ParentDir)
        {
            lead.path = real;
            self.pin_file(&lead.path)?;
        }
        if self.files[&lead.path].digest.is_some() && self.followed.insert(lead.clone()) {
            self.leads.push(lead);
        }
        Ok(())
    }

    /// The text of a pinned script, unless it is a binary or too long to search.
    pub fn text_of(&mut self, path: &Path) -> Result<Option<String>, PinError> {
        let bytes = disk::head(path, MAX_SEARCHED_BYTES)?;
        if bytes[..bytes.len().min(512)].contains(&0) {
            return Ok(None);
        } else if bytes.len() as u64 == MAX_SEARCHED_BYTES {
            self.gaps.insert(Gap::Computed);
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn search(&mut self, lead: &Lead) -> Result<(), PinError> {
        let Some(text) = self.text_of(&lead.path)? else {
            return Ok(());
        };
        self.needs.note_code(&text);
        let shebang = text
            .strip_prefix("#!")
            .and_then(|rest| rest.lines().next())
            .unwrap_or_default();
        let mut announced = None;
        for word in shebang.split_whitespace() {
            if kinds::is_well_known(word.as_ref()) {
                self.note_toolchain(word.as_ref())?;
            }
            match Role::of(word) {
                Role::Interpreter(language) => announced = Some(language),
                Role::Runner => drop(self.gaps.insert(Gap::Runner(word.to_owned()))),
                _ if announced == Some(Language::Python) => self.note_python_option(word),
                _ => {}
            }
        }
        let language = lead.language.or(announced).or(Language::of(&lead.path));
        let real = self.pin_file(&lead.path)?;
        let folder = real.parent().unwrap_or(&real);
        if lead.reach == Reach::Mentions {
            self.mentions(&text, folder)?;
        }
        match language.unwrap_or(Language::Shell) {
            Language::Shell => {
                let mut scope = self.scope(Some(&lead.path), lead.reach);
                self.shell(&Script::parse(&text), &mut scope)
            }
            Language::Python => self.python(&text, folder, &lead.import_roots, lead.reach),
            Language::JavaScript => self.javascript(&text, folder, lead.reach),
            Language::Other => self.relative_loads(&text, folder, lead.reach),
        }
    }

    fn name(&self, path: &Path) -> String {
        let in_project = self
            .in_project(path)
            .filter(|_| self.uses_project && !self.is_project_home())
            .map(|rest| (".", rest));
        let in_plugin = || self.in_plugin(path).map(|rest| ("${PLUGIN_ROOT}", rest));
        let (root, rest) = in_project.or_else(in_plugin).unwrap_or(("/", path));
        Path::new(root)
            .join(rest)
            .components()
            .collect::<PathBuf>()
            .to_string_lossy()
            .into_owned()
    }

    fn seal(self, spec: &HandlerSpec) -> Pin {
        let describe = |(path, found): (&PathBuf, &Found)| {
            let (name, target) = (self.name(path), self.name(&found.real));
            let target = (target != name).then_some(target);
            PinnedFile {
                name,
                path: path.clone(),
                target,
                digest: found.digest,
                stamp: found.stamp,
            }
        };
        let mut files: Vec<_> = self.files.iter().map(describe).collect();
        files.sort_by(|a, b| a.name.cmp(&b.name));

        // A file that was reached by two spellings of its path counts once.
        let mut contents: Vec<_> = files
            .iter()
            .map(|file| (&file.name, &file.target, file.digest))
            .collect();
        contents.dedup();
        let links: BTreeSet<_> = self
            .links
            .iter()
            .map(|(link, real)| (self.name(link), self.name(real)))
            .collect();
        let identity = postcard::to_stdvec(&("hookbox pin 1", spec, contents, links))
            .expect("strings and numbers always serialise");
        Pin {
            spec: spec.clone(),
            site: self.site.clone(),
            digest: Digest::of(&identity),
            files,
            folders: self.folders.into_iter().collect(),
            witnesses: self
                .disk
                .into_witnesses(|path| self.files.contains_key(path)),
            gaps: self.gaps.into_iter().collect(),
            problems: self.problems.into_iter().collect(),
            programs: self.programs.into_iter().collect(),
            needs: self.needs,
        }
    }
}
