//! TLS to PostgreSQL, as libpq's settings ask for it.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, crypto, version};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificate::{Authorities, Verifier};
use super::libpq::{Mode, Settings};
use crate::store::StoreError;

pub(super) fn connector(settings: &Settings) -> Result<MakeRustlsConnect, StoreError> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let versions = match settings.get("ssl_min_protocol_version") {
        Some(least) if least.eq_ignore_ascii_case("TLSv1.3") => &[&version::TLS13][..],
        _ => rustls::DEFAULT_VERSIONS,
    };
    let builder = ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_protocol_versions(versions).map_err(StoreError::failed)?;

    let roots = match (settings.mode, settings.get("sslrootcert")) {
        (Mode::Disable, _) | (Mode::Prefer, None) | (_, Some("system")) => None,
        _ => settings.file("sslrootcert", "root.crt"),
    };
    let builder = match roots {
        // Anyone can get a public certificate for some name, so there the name is always checked.
        None if settings.mode >= Mode::VerifyCa => {
            builder.with_platform_verifier().map_err(StoreError::failed)?
        }
        _ => {
            let verifier = Verifier {
                algorithms: provider.signature_verification_algorithms,
                authorities: roots
                    .map(|file| authorities(&file, settings, provider))
                    .transpose()?,
                checks_name: settings.mode == Mode::VerifyFull,
            };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
    };

    let own = settings.file("sslcert", "postgresql.crt").filter(|_| settings.mode != Mode::Disable);
    let Some(own) = own else { return Ok(MakeRustlsConnect::new(builder.with_no_client_auth())) };
    let file = settings.file("sslkey", "postgresql.key");
    let file = file.ok_or_else(|| unusable("sslcert", &own, "no sslkey goes with it"))?;
    crate::io::private::keep(&file);
    let key = read::<PrivateKeyDer<'_>>("sslkey", &file)?.swap_remove(0);
    let config = builder.with_client_auth_cert(read("sslcert", &own)?, key);
    config.map(MakeRustlsConnect::new).map_err(|why| unusable("sslcert", &own, why))
}

fn authorities(
    file: &Path,
    settings: &Settings,
    provider: Arc<crypto::CryptoProvider>,
) -> Result<Authorities, StoreError> {
    let mut lists = Vec::from_iter(settings.file("sslcrl", "root.crl"));
    if let Some(folder) = settings.get("sslcrldir").map(Path::new) {
        let entries = fs::read_dir(folder).map_err(|why| unusable("sslcrldir", folder, why))?;
        // OpenSSL looks for the names that `openssl rehash` gives, such as `1a2b3c4d.r0`.
        let is_list = |file: &Path| {
            file.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"r"))
        };
        lists.extend(entries.flatten().map(|entry| entry.path()).filter(|file| is_list(file)));
    }
    let lists = lists.iter().map(|list| read("sslcrl", list)).collect::<Result<Vec<_>, _>>()?;
    Authorities::new(read("sslrootcert", file)?, lists.concat(), provider)
        .map_err(|why| unusable("sslrootcert", file, why))
}

fn read<T: PemObject>(setting: &str, file: &Path) -> Result<Vec<T>, StoreError> {
    let bytes = fs::read(file).map_err(|why| unusable(setting, file, why))?;
    let text = crate::io::encoding::decode(&bytes).map_err(|why| unusable(setting, file, why))?;
    match T::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(items) if items.is_empty() => Err(unusable(setting, file, "it holds none in PEM form")),
        read => read.map_err(|why| unusable(setting, file, why)),
    }
}

fn unusable(setting: &str, file: &Path, why: impl Display) -> StoreError {
    StoreError::failed(format!("{setting} `{}`: {why}", file.display()))
}
