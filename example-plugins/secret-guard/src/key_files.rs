//! The files that hold credentials.

/// Names, with the folders before them where the name alone says too little.
const NAMES: &[&str] = &[
    "/.aws",
    "/.aws/credentials",
    "/.cache/huggingface/token",
    "/.cargo/credentials",
    "/.cargo/credentials.toml",
    "/.claude/.credentials.json",
    "/.codex/auth.json",
    "/.config/gh/hosts.yml",
    "/.dev.vars",
    "/.docker/config.json",
    "/.gem/credentials",
    "/.git-credentials",
    "/.gnupg",
    "/.kube/config",
    "/.my.cnf",
    "/.netrc",
    "/.pgpass",
    "/.pypirc",
    "/.ssh",
    "/.streamlit/secrets.toml",
    "/.vault-token",
    "/_netrc",
    "/application_default_credentials.json",
    "/credentials.tfrc.json",
    "/etc/shadow",
    "/gcloud/credentials.db",
    "/id_dsa",
    "/id_ecdsa",
    "/id_ed25519",
    "/id_rsa",
    "/service-account.json",
    "/serviceaccountkey.json",
];
const TEMPLATE_WORDS: &[&str] = &[
    "default", "defaults", "dist", "example", "examples", "md", "sample", "schema", "template",
    "tmpl", "tpl", "ts", "js",
];
const CERTIFICATE_WORDS: &[&str] = &[
    "bundle",
    "ca",
    "cacert",
    "cert",
    "certificate",
    "chain",
    "crt",
    "csr",
    "fullchain",
    "pub",
    "public",
    "pubkey",
];

/// Whether the file at this absolute path usually holds credentials.
pub fn is_well_known(path: &str, home: impl FnOnce() -> Option<String>) -> bool {
    let path = path.to_ascii_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let has_word = |words: &[&str]| {
        name.split(['.', '-', '_'])
            .any(|word| words.contains(&word))
    };
    let extension = name
        .rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
        .map(|(_, extension)| extension);
    match (name, extension) {
        (_, Some("pub")) => false,
        (".env" | ".env*", _) => true,
        _ if name.starts_with(".env.") => !has_word(TEMPLATE_WORDS),
        (_, Some("env")) => {
            !has_word(TEMPLATE_WORDS)
                && has_word(&["prod", "production", "secret", "secrets", "staging"])
        }
        (_, Some("json")) if name.starts_with("client_secret") || has_word(&["adminsdk"]) => {
            !has_word(TEMPLATE_WORDS)
        }
        ("environ", _) => folder.starts_with("/proc/"),
        (_, Some("p8" | "p12" | "pfx" | "jks" | "keystore" | "ppk")) => true,
        (_, Some("key" | "pem")) => {
            has_word(&["private", "privkey"])
                || !(has_word(CERTIFICATE_WORDS) || folder.ends_with("/ssl/certs"))
                || extension == Some("key") && !has_word(&["pub", "public"])
        }
        // A project's own `.npmrc` is committed, and holds settings.
        (".npmrc", _) => home().is_some_and(|home| home.eq_ignore_ascii_case(folder)),
        _ if folder.ends_with("/.ssh") => !["config", "known_hosts", "authorized_keys"]
            .iter()
            .any(|plain| name.starts_with(plain)),
        _ => {
            folder.ends_with("/private-keys-v1.d")
                || NAMES.iter().any(|known| path.ends_with(known))
        }
    }
}
