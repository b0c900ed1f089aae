//! TLS to PostgreSQL. In each case we must connect or refuse as libpq does, which `psql` shows.

use std::process::{Command, Stdio};

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::postgres::{Cluster, program, psql};
use crate::support::eventually;

struct Trial {
    cluster: Cluster,
    admin: String,
}

impl Trial {
    /// A cluster of its own, since its certificate is replaced.
    fn start() -> Self {
        let cluster = Cluster::start();
        let admin = cluster.new_database();
        psql(&admin, "CREATE ROLE secure SUPERUSER LOGIN PASSWORD 'swordfish'");
        psql(&admin, "CREATE ROLE holder SUPERUSER LOGIN");
        Self { cluster, admin }
    }

    /// Has the server take up its files again, and waits until it has.
    async fn reload(&self) {
        let loaded = || psql(&self.admin, "SELECT pg_conf_load_time()");
        let before = loaded();
        psql(&self.admin, "SELECT pg_reload_conf()");
        eventually("the server reloads", async || (loaded() != before).then_some(())).await;
    }

    /// `settings` are options for the URL, and variables in capitals. A refusal must mention `cause`.
    async fn check(&self, user_and_host: &str, settings: &str, cause: Option<&str>) {
        let is_variable = |setting: &&str| setting.starts_with("PG");
        let (variables, options): (Vec<_>, Vec<_>) = settings.split(' ').partition(is_variable);
        let url =
            self.admin.replace("postgres@127.0.0.1", user_and_host) + "?" + &options.join("&");
        let prepare = |command: &mut Command| {
            command.env_clear().env("HOME", &self.cluster.folder).current_dir(&self.cluster.folder);
            command.envs(variables.iter().filter_map(|variable| variable.split_once('=')));
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        };
        let mut theirs = Command::new(program("psql"));
        prepare(theirs.args(["-Xwc", "SELECT 1", &url]));
        assert_eq!(theirs.output().unwrap().status.success(), cause.is_none(), "psql: {settings}");

        let mut ours = Command::new(env!("CARGO_BIN_EXE_a2a-replica"));
        prepare(ours.args([&url, "journal", "token"]));
        let mut child = tokio::process::Command::from(ours).kill_on_drop(true).spawn().unwrap();
        let served =
            BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap();
        if served.is_some() {
            return assert_eq!(cause, None, "{settings}");
        }
        let error = String::from_utf8(child.wait_with_output().await.unwrap().stderr).unwrap();
        assert!(cause.is_some_and(|cause| error.contains(cause)), "{settings}: {error}");
        assert!(!error.contains("swordfish"), "{error}");
    }
}

const BY_ADDRESS: &str = "secure:swordfish@127.0.0.1";
const BY_NAME: &str = "secure:swordfish@localhost";

#[tokio::test]
async fn the_url_and_the_environment_say_what_is_checked() {
    let trial = Trial::start();
    for (who, settings, cause) in [
        (BY_ADDRESS, "", None),
        (BY_ADDRESS, "sslmode=allow", None),
        (BY_ADDRESS, "sslmode=require", None),
        (BY_ADDRESS, "sslmode=disable", Some("no encryption")),
        (BY_ADDRESS, "PGSSLMODE=disable sslmode=require", None),
        (BY_ADDRESS, "sslmode=verify-full", Some("ertificate")),
        (BY_ADDRESS, "PGSSLMODE=verify-full", Some("ertificate")),
        (BY_ADDRESS, "PGSSLMODE=verify_full", Some("PGSSLMODE")),
        (BY_ADDRESS, "PGSSLMODE=verify-full PGSSLROOTCERT=server.pem", None),
        (BY_ADDRESS, "PGSSLMODE=require PGSSLROOTCERT=other.pem", Some("certificate")),
        (BY_ADDRESS, "sslmode=verify-ca sslrootcert=missing.pem", Some("missing.pem")),
        (BY_NAME, "sslmode=verify-ca sslrootcert=server.pem", None),
        (BY_NAME, "sslmode=verify-full sslrootcert=server.pem", Some("not valid for name")),
        ("secure@127.0.0.1", "PGPASSWORD=swordfish PGCHANNELBINDING=require", None),
        ("secure:swordfish2@127.0.0.1", "", Some("password authentication failed")),
    ] {
        trial.check(who, settings, cause).await;
    }

    let usual = trial.cluster.folder.join(".postgresql");
    std::fs::create_dir(&usual).unwrap();
    for (root, cause) in [("server.pem", None), ("other.pem", Some("certificate"))] {
        // As Notepad saves it.
        let pem = std::fs::read_to_string(trial.cluster.folder.join(root)).unwrap();
        std::fs::write(usual.join("root.crt"), format!("\u{feff}{pem}").replace('\n', "\r\n"))
            .unwrap();
        trial.check(BY_ADDRESS, "sslmode=require", cause).await;
    }
}

#[tokio::test]
async fn the_certificates_of_postgresqls_manual_are_understood() {
    let trial = Trial::start();
    let openssl = |arguments: &str| trial.cluster.openssl(arguments);
    let verify = async |root: &str, who: &str, cause: Option<&str>| {
        trial.check(who, &format!("sslmode=verify-full sslrootcert={root}.pem"), cause).await;
    };
    // It is its own authority, and has the host in its common name.
    openssl("req -x509 -key server.key -subj /CN=localhost -out server.pem");
    trial.reload().await;
    verify("server", BY_NAME, None).await;
    verify("server", BY_ADDRESS, Some("ertificate")).await;
    verify("other", BY_NAME, Some("ertificate")).await;

    // Signed without extensions, it is of version 1.
    openssl("req -x509 -key other.key -subj /CN=root -out root.pem");
    openssl("req -x509 -key server.key -subj /CN=root -out namesake.pem");
    openssl("req -new -key server.key -subj /CN=localhost -out server.csr");
    let sign =
        "x509 -req -in server.csr -CA root.pem -CAkey other.key -CAcreateserial -out server.pem";
    openssl(sign);
    for newest in ["TLSv1.3", "TLSv1.2"] {
        psql(&trial.admin, &format!("ALTER SYSTEM SET ssl_max_protocol_version = '{newest}'"));
        trial.reload().await;
        trial.check(BY_NAME, "", None).await;
        verify("root", BY_NAME, None).await;
        verify("namesake", BY_NAME, Some("ertificate")).await;
    }
    trial.check(BY_NAME, "PGSSLMODE=require PGSSLMINPROTOCOLVERSION=TLSv1.3", Some("TLS")).await;
    openssl(&format!("{sign} -days -1"));
    trial.reload().await;
    verify("root", BY_NAME, Some("xpired")).await;
}

#[tokio::test]
async fn a_client_shows_its_own_certificate() {
    let trial = Trial::start();
    let openssl = |arguments: &str| trial.cluster.openssl(arguments);
    openssl("req -x509 -key other.key -subj /CN=root -out other.pem");
    openssl(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=holder -keyout own.key -out own.pem -CA other.pem -CAkey other.key",
    );
    trial.reload().await;
    trial.check("holder@127.0.0.1", "sslcert=own.pem PGSSLKEY=own.key", None).await;
    trial.check("holder@127.0.0.1", "sslmode=require", Some("client certificate")).await;
}
