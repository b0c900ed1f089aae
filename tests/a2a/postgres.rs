//! A real PostgreSQL on a spare port, started once for this process and gone when it ends.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// The user `secure` must use TLS and a password, and `holder` a certificate.
const RULES: &str = "hostssl all holder 127.0.0.1/32 cert\nhostssl all secure 127.0.0.1/32 scram-sha-256\nhost all postgres 127.0.0.1/32 trust\n";

/// Waits for its input to close, which it does however this process ends.
const WATCHER: &str = r#"
"$0" -D data -p "$1" -h 127.0.0.1 -k '' -c max_connections=400 -c ssl=on \
    -c ssl_ca_file="$PWD/other.pem" \
    -c ssl_cert_file="$PWD/server.pem" -c ssl_key_file="$PWD/server.key" >log 2>&1 &
trap '' INT
read -r _
kill -QUIT $! && wait && rm -r "$PWD"
"#;

pub(crate) static CLUSTER: LazyLock<Cluster> = LazyLock::new(Cluster::start);

pub(crate) struct Cluster {
    /// Holds `server.pem`, the certificate for 127.0.0.1, and `other.pem`, a stranger's.
    pub(crate) folder: PathBuf,
    pub(crate) port: u16,
    _watcher: Child,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        let folder =
            tempfile::Builder::new().prefix("modis-postgres").tempdir_in("/tmp").unwrap().keep();
        if folder.metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let options = "-D data -U postgres -A trust -E UTF8 --no-locale --no-sync";
        run(as_owner(&folder, &program("initdb")).args(options.split(' ')));
        std::fs::write(folder.join("data/pg_hba.conf"), RULES).unwrap();
        for name in ["server", "other"] {
            let options = format!(
                "req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem \
                 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
            );
            run(as_owner(&folder, Path::new("openssl")).args(options.split(' ')));
        }
        // Another program may take the port before the server does.
        let cluster = (0..5).find_map(|_| Self::listen(&folder));
        cluster.unwrap_or_else(|| panic!("PostgreSQL does not start: see {}/log", folder.display()))
    }

    fn listen(folder: &Path) -> Option<Self> {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        _ = std::fs::remove_file(folder.join("log"));
        let mut command = as_owner(folder, Path::new("sh"));
        command.args(["-c", WATCHER]).arg(program("postgres")).arg(port.to_string());
        let mut watcher = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        for _ in 0..1200 {
            let log = std::fs::read_to_string(folder.join("log")).unwrap_or_default();
            if log.contains("ready to accept connections") {
                return Some(Self { folder: folder.to_owned(), port, _watcher: watcher });
            } else if log.contains("FATAL") {
                break;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        // Waiting closes its input.
        watcher.wait().unwrap();
        None
    }

    /// Makes an empty database, and gives its URL.
    pub(crate) fn new_database(&self) -> String {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("tasks_{}", MADE.fetch_add(1, Ordering::SeqCst));
        let server = format!("postgres://postgres@127.0.0.1:{}", self.port);
        psql(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        format!("{server}/{name}")
    }

    /// Runs OpenSSL in the cluster's folder.
    pub(crate) fn openssl(&self, arguments: &str) {
        run(as_owner(&self.folder, Path::new("openssl")).args(arguments.split(' ')));
    }
}

pub(crate) fn psql(url: &str, sql: &str) -> String {
    run(Command::new(program("psql")).args(["-XAtc", sql, url]))
}

pub(crate) fn program(name: &str) -> PathBuf {
    let link = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.peers/postgres");
    link.canonicalize().expect("PostgreSQL is missing: run scripts/setup/a2a.sh").join(name)
}

fn as_owner(folder: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    if folder.metadata().unwrap().uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder).env("LC_ALL", "C");
    command
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
