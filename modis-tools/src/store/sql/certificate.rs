//! Judging a PostgreSQL server's certificate as libpq does.
//!
//! PostgreSQL's manual makes certificates that the web's rules refuse: one that is its own authority,
//! one of X.509 version 1, and both with the host in the common name alone.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{VerifierBuilderError, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName};
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, Version};

#[derive(Debug)]
pub(super) struct Verifier {
    pub(super) algorithms: WebPkiSupportedAlgorithms,
    /// Without any, it encrypts without asking who the server is, as `prefer` and `require` do.
    pub(super) authorities: Option<Authorities>,
    pub(super) checks_name: bool,
}

#[derive(Debug)]
pub(super) struct Authorities {
    web: Arc<WebPkiServerVerifier>,
    /// Empty where certificates may have been revoked, which only `web` would notice.
    direct: Vec<Certificate>,
}

impl Authorities {
    pub(super) fn new(
        certificates: Vec<CertificateDer<'static>>,
        revocations: Vec<CertificateRevocationListDer<'static>>,
        provider: Arc<CryptoProvider>,
    ) -> Result<Self, VerifierBuilderError> {
        let direct = certificates.iter().filter(|_| revocations.is_empty());
        let direct = direct.filter_map(|der| parse(der).ok()).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        let web = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider);
        Ok(Self { web: web.with_crls(revocations).build()?, direct })
    }

    /// Whether it is one of them, or is of version 1 and signed by one.
    fn vouch_for(&self, server: &Certificate, algorithms: &WebPkiSupportedAlgorithms) -> bool {
        let signed = &server.tbs_certificate;
        let has_signed = |issuer: &Certificate| {
            let signature = server.signature.raw_bytes();
            signed.version == Version::V1
                && signed.issuer == issuer.tbs_certificate.subject
                && signed
                    .to_der()
                    .is_ok_and(|der| is_signed(issuer, &der, signature, algorithms.all))
        };
        self.direct.iter().any(|authority| authority == server || has_signed(authority))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{Expired, NotValidForName, NotValidForNameContext, NotValidYet};

        let Some(authorities) = &self.authorities else {
            return Ok(ServerCertVerified::assertion());
        };
        let server = parse(der)?;
        if authorities.vouch_for(&server, &self.algorithms) {
            let validity = server.tbs_certificate.validity;
            if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
                return Err(NotValidYet.into());
            } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
                return Err(Expired.into());
            }
        } else {
            match authorities.web.verify_server_cert(der, intermediates, name, ocsp, now) {
                // It looks at the name last, once the chain has held.
                Ok(_)
                | Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) =>
                    {}
                Err(error) => return Err(error),
            }
        }
        if self.checks_name {
            check_name(der, &server, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let of_scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = of_scheme.map_or(&[][..], |(_, algorithms)| algorithms);
        match is_signed(&parse(der)?, message, signed.signature(), algorithms) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(der)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding.into())
}

fn is_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> bool {
    let key = signer.tbs_certificate.subject_public_key_info.subject_public_key.raw_bytes();
    algorithms.iter().any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

/// The common name counts only in a certificate that lists no other names.
fn check_name(
    der: &CertificateDer<'_>,
    server: &Certificate,
    name: &ServerName<'_>,
) -> Result<(), Error> {
    if !matches!(server.tbs_certificate.get::<SubjectAltName>(), Ok(None)) {
        return verify_server_name(&ParsedCertificate::try_from(der)?, name);
    }
    let host = name.to_str();
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let wildcard = wildcard.filter(|_| matches!(name, ServerName::DnsName(_)));
    let mut attributes = server.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    let common = attributes.find(|attribute| attribute.oid == COMMON_NAME);
    let is_common = |name: &str| {
        common.is_some_and(|it| it.value.value().eq_ignore_ascii_case(name.as_bytes()))
    };
    match is_common(&host) || wildcard.as_deref().is_some_and(is_common) {
        true => Ok(()),
        false => Err(CertificateError::NotValidForName.into()),
    }
}
