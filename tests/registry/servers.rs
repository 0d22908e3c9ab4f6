//! Servers on loopback, which last as long as their test.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

/// `publisher:sesame`, as in a Docker config and in a Basic header.
pub const LOGIN: &str = "cHVibGlzaGVyOnNlc2FtZQ==";
/// The same login, for the registry.
const HTPASSWD: &str = "publisher:$2y$05$abcdefghijklmnopqrstuuKcS.CYWVYVaLiiCKrrc0A5s3mGesJ9O\n";

/// Debian's `docker-registry`.
pub struct Registry {
    pub address: SocketAddr,
    process: Child,
    folder: TempDir,
}

impl Registry {
    pub fn open() -> Self {
        Self::start(false)
    }

    pub fn with_login() -> Self {
        Self::start(true)
    }

    fn start(needs_login: bool) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().display();
        let mut config = format!(
            "version: 0.1\nlog: {{accesslog: {{disabled: true}}}}\nhttp: {{addr: '127.0.0.1:0'}}\n\
             storage: {{filesystem: {{rootdirectory: '{root}'}}}}\n"
        );
        if needs_login {
            fs::write(folder.path().join("htpasswd"), HTPASSWD).unwrap();
            config += &format!("auth: {{htpasswd: {{realm: test, path: '{root}/htpasswd'}}}}\n");
        }
        fs::write(folder.path().join("config.yml"), config).unwrap();
        let mut process = Command::new("docker-registry")
            .args(["serve", "config.yml"])
            .current_dir(&folder)
            .stderr(Stdio::piped())
            .spawn()
            .expect("these tests need Debian's docker-registry package");
        let mut log = BufReader::new(process.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let address = log.find_map(|line| {
            line.split_once("listening on ")?
                .1
                .split('"')
                .next()?
                .parse()
                .ok()
        });
        thread::spawn(move || log.for_each(drop));
        Self {
            address: address.expect("the registry starts"),
            process,
            folder,
        }
    }

    pub fn reference(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.address)
    }

    /// The file that holds the blob or manifest with this `sha256:` digest.
    pub fn blob(&self, digest: &str) -> PathBuf {
        let hex = digest.strip_prefix("sha256:").unwrap();
        self.folder.path().join(format!(
            "docker/registry/v2/blobs/sha256/{}/{hex}/data",
            &hex[..2]
        ))
    }

    /// The digest of the manifest that a tag points to.
    pub fn tagged(&self, name: &str, tag: &str) -> String {
        let link =
            format!("docker/registry/v2/repositories/{name}/_manifests/tags/{tag}/current/link");
        fs::read_to_string(self.folder.path().join(link)).unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A web server whose answers the test writes.
pub struct Site {
    pub address: SocketAddr,
    /// The certificate that a client must trust, for https.
    pub authority: PathBuf,
    /// The head of each request so far.
    pub requests: Arc<Mutex<Vec<String>>>,
    _folder: TempDir,
}

/// A whole response, which may be endless.
pub type Response = Box<dyn Read + Send>;

impl Site {
    pub fn http(answer: impl Fn(&str) -> Response + Send + 'static) -> Self {
        Self::start(false, answer)
    }

    pub fn https(answer: impl Fn(&str) -> Response + Send + 'static) -> Self {
        Self::start(true, answer)
    }

    fn start(encrypted: bool, answer: impl Fn(&str) -> Response + Send + 'static) -> Self {
        let folder = TempDir::new().unwrap();
        let tls = encrypted.then(|| certify(folder.path()));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            address: listener.local_addr().unwrap(),
            authority: folder.path().join("cert.pem"),
            requests: Arc::default(),
            _folder: folder,
        };
        let requests = site.requests.clone();
        let answer = move |head: String| {
            let response = answer(&head);
            requests.lock().unwrap().push(head);
            response
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client may hang up at any point.
                let _ = match &tls {
                    Some(tls) => serve(
                        StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream),
                        &answer,
                    ),
                    None => serve(stream, &answer),
                };
            }
        });
        site
    }
}

fn serve(mut stream: impl Read + Write, answer: impl Fn(String) -> Response) -> io::Result<()> {
    let lines = BufReader::new(&mut stream).lines();
    let head = lines
        .take_while(|line| !matches!(line.as_deref(), Ok("")))
        .collect::<io::Result<Vec<_>>>()?;
    io::copy(&mut answer(head.join("\n")), &mut stream)?;
    stream.flush()
}

fn certify(folder: &Path) -> Arc<ServerConfig> {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let made = Command::new("openssl")
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let certificate = CertificateDer::from_pem_file(folder.join("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
    #[expect(deprecated, reason = "ring is the provider that hookbox is built with")]
    let provider = rustls::crypto::ring::default_provider();
    ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap()
        .into()
}

/// A response. `status` can be followed by header lines.
pub fn respond(status: &str, body: impl AsRef<[u8]>) -> Response {
    let body = body.as_ref();
    let head = format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    Box::new(io::Cursor::new([head.as_bytes(), body].concat()))
}

/// A successful response that never ends.
pub fn flood() -> Response {
    Box::new(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n".chain(io::repeat(b' ')))
}
