//! TLS to PostgreSQL, set by libpq's `sslmode` and `sslrootcert`.
//!
//! The driver knows only whether to encrypt, so what concerns certificates is taken out of the URL.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::StoreError;

enum Trust {
    Anyone,
    System,
    File(String),
}

/// The URL for the driver, and its connector.
pub(super) fn configure(url: &str) -> Result<(String, MakeRustlsConnect), StoreError> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(StoreError::failed("its URL must start with postgres://"));
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut kept, mut must_verify, mut roots) = (Vec::new(), false, None);
    for pair in query.split('&') {
        let Some((key, value)) = url::form_urlencoded::parse(pair.as_bytes()).next() else {
            continue;
        };
        match (&*key, &*value) {
            ("sslmode", "verify-ca" | "verify-full") => must_verify = true,
            ("sslrootcert", "system") => must_verify = true,
            ("sslrootcert", path) => roots = Some(Trust::File(path.to_owned())),
            _ => kept.push(pair),
        }
    }
    kept.extend(must_verify.then_some("sslmode=require"));
    let trust = roots.unwrap_or(if must_verify { Trust::System } else { Trust::Anyone });
    Ok((format!("{base}?{}", kept.join("&")), MakeRustlsConnect::new(client_config(trust)?)))
}

fn client_config(trust: Trust) -> Result<ClientConfig, StoreError> {
    let provider = crypto::aws_lc_rs::default_provider();
    let anyone = AnyCertificate(provider.signature_verification_algorithms);
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(StoreError::failed)?;
    let builder = match trust {
        Trust::Anyone => builder.dangerous().with_custom_certificate_verifier(Arc::new(anyone)),
        Trust::System => builder.with_platform_verifier().map_err(StoreError::failed)?,
        Trust::File(path) => builder.with_root_certificates(read_roots(&path)?),
    };
    Ok(builder.with_no_client_auth())
}

fn read_roots(path: &str) -> Result<RootCertStore, StoreError> {
    let unusable = |why: String| StoreError::failed(format!("sslrootcert `{path}`: {why}"));
    let certificates = CertificateDer::pem_file_iter(path)
        .and_then(|certificates| certificates.collect::<Result<Vec<_>, _>>())
        .map_err(|error| unusable(error.to_string()))?;
    let mut roots = RootCertStore::empty();
    match roots.add_parsable_certificates(certificates) {
        (0, _) => Err(unusable("it holds no certificate".to_owned())),
        _ => Ok(roots),
    }
}

/// Encrypts without asking who the server is, which is what `prefer` and `require` mean in libpq.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
