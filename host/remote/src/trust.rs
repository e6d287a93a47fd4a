//! Trusts an extension's certificate as Go does.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

/// TLS that trusts only the certificates in `pem`. `None` if there is no usable one.
pub fn trusting(pem: &[u8]) -> Option<ClientConfig> {
    let authorities: Vec<_> = CertificateDer::pem_slice_iter(pem)
        .collect::<Result<_, _>>()
        .ok()?;
    let verifier = Arc::new(Verifier::new(authorities)?);
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .ok()?;
    let mut config = builder
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Some(config)
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

/// The standard checks, but a server may also present a trusted CA's certificate as its own. That
/// is what `openssl req -x509` makes, and Go accepts it.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
    authorities: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn new(authorities: Vec<CertificateDer<'static>>) -> Option<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().cloned());
        let standard = WebPkiServerVerifier::builder_with_provider(roots.into(), provider())
            .build()
            .ok()?;
        Some(Self {
            standard,
            authorities,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .standard
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            // The dates are checked first, and have errors of their own. The name is not checked yet.
            Err(Error::InvalidCertificate(CertificateError::Other(_)))
                if self
                    .authorities
                    .iter()
                    .any(|authority| authority == certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    fn self_signed_authority(last_year: i32) -> CertificateDer<'static> {
        let mut parameters = CertificateParams::new(["example.com".into()]).unwrap();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.not_after = date_time_ymd(last_year, 1, 1);
        parameters
            .self_signed(&KeyPair::generate().unwrap())
            .unwrap()
            .into()
    }

    #[test]
    fn an_authority_may_be_its_own_server_if_it_is_trusted_current_and_has_the_name() {
        let [trusted, expired, stranger] = [4000, 2001, 4000].map(self_signed_authority);
        let verifier = Verifier::new(vec![trusted.clone(), expired.clone()]).unwrap();
        let accepts = |certificate, name: &str| {
            verifier
                .verify_server_cert(
                    certificate,
                    &[],
                    &name.try_into().unwrap(),
                    &[],
                    UnixTime::now(),
                )
                .is_ok()
        };
        assert!(accepts(&trusted, "example.com"));
        assert!(!accepts(&trusted, "other.example.com"));
        assert!(!accepts(&expired, "example.com"));
        assert!(!accepts(&stranger, "example.com"));
    }
}
