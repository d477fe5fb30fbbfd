//! The server's certificate: the user's own, or a generated one that later starts use again.
//!
//! A generated certificate is no authority, so trusting it lets its key vouch for no other name.

use std::error::Error;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::cli::{host_name, switch};

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
const DAY: Duration = Duration::from_secs(86_400);
/// macOS refuses a certificate that lasts over 825 days.
const VALID_DAYS: u32 = 800;
const RENEWED_AFTER_DAYS: u32 = 700;

#[derive(Args)]
#[command(next_help_heading = "HTTPS")]
pub struct TlsOptions {
    /// Also serve HTTPS, on the same port
    #[arg(long, env = "MINILAKE_TLS", value_parser = switch)]
    tls: bool,

    /// Serve HTTPS on this port too; it implies --tls
    #[arg(long, env = "MINILAKE_HTTPS_PORT", value_name = "PORT")]
    pub https_port: Option<u16>,

    /// A certificate chain in PEM, instead of a generated certificate; it implies --tls
    #[arg(long, env = "MINILAKE_SSL_CERTFILE", value_name = "FILE")]
    ssl_certfile: Option<PathBuf>,

    /// Its private key in PEM [default: in the certificate's file]
    #[arg(long, env = "MINILAKE_SSL_KEYFILE", value_name = "FILE", requires = "ssl_certfile")]
    ssl_keyfile: Option<PathBuf>,

    /// More names for the generated certificate, separated by commas; they are accepted as hosts
    #[arg(long = "tls-san", env = "MINILAKE_TLS_SAN", value_name = "NAME")]
    #[arg(value_delimiter = ',', value_parser = host_name)]
    pub more_names: Vec<String>,
}

pub struct Certificate {
    pub chain: PathBuf,
    key: PathBuf,
}

impl TlsOptions {
    /// Whether HTTPS is on, and has no port of its own.
    pub fn shares_the_port(&self) -> bool {
        (self.tls || self.ssl_certfile.is_some()) && self.https_port.is_none()
    }

    /// `None` if TLS is off. A generated certificate is kept in `folder`, and holds for `hosts`.
    pub fn certificate(
        &self,
        folder: &Path,
        hosts: &[String],
    ) -> Result<Option<Certificate>, String> {
        if let Some(chain) = &self.ssl_certfile {
            let key = self.ssl_keyfile.clone().unwrap_or_else(|| chain.clone());
            let chain = std::path::absolute(chain).map_err(|error| error.to_string())?;
            return Ok(Some(Certificate { chain, key }));
        }
        if !self.tls && self.https_port.is_none() {
            return Ok(None);
        }
        let made = Certificate::generated(folder, hosts).map(Some);
        made.map_err(|error| format!("cannot make a certificate in {}: {error}", folder.display()))
    }
}

impl Certificate {
    pub fn acceptor(&self) -> Result<TlsAcceptor, String> {
        let unusable = |file: &Path, error: &dyn Error| {
            format!("cannot use {} for HTTPS: {error}", file.display())
        };
        let chain = CertificateDer::pem_file_iter(&self.chain)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(&self.chain, &error))?;
        let key =
            PrivateKeyDer::from_pem_file(&self.key).map_err(|error| unusable(&self.key, &error))?;
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| unusable(&self.chain, &error))?;
        // Only a client that offers nothing else, as gRPC does, gets HTTP/2. A browser then opens
        // its WebSockets as it does without TLS.
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }

    fn generated(folder: &Path, hosts: &[String]) -> Result<Self, Box<dyn Error>> {
        let is_more = |name: &&str| !name.is_empty() && !LOOPBACK_NAMES.contains(name);
        let mut more: Vec<_> = hosts.iter().map(String::as_str).filter(is_more).collect();
        more.sort_unstable();
        more.dedup();
        let stem = match more.as_slice() {
            [] => "localhost".to_owned(),
            _ => format!("localhost-{:.8}", hex::encode(Sha256::digest(more.join(",")))),
        };
        fs::create_dir_all(folder)?;
        let file = folder.canonicalize()?.join(stem);
        let made = Self { chain: file.with_extension("pem"), key: file.with_extension("key") };

        // Servers that start at once must agree on one key.
        let lock = File::open(folder)?;
        lock.lock()?;
        let age = fs::metadata(&made.chain).and_then(|found| found.modified());
        let is_fresh = age.is_ok_and(|at| at.elapsed().is_ok_and(|t| t < DAY * RENEWED_AFTER_DAYS));
        if !is_fresh || made.acceptor().is_err() {
            made.write(LOOPBACK_NAMES.into_iter().chain(more).map(Into::into).collect())?;
        }
        Ok(made)
    }

    fn write(&self, names: Vec<String>) -> Result<(), Box<dyn Error>> {
        let mut parameters = CertificateParams::new(names)?;
        let key = KeyPair::generate()?;
        // Clients look a trusted certificate up by its name, so no two may share one.
        let mark = hex::encode(Sha256::digest(key.public_key_raw()));
        parameters.distinguished_name.push(DnType::CommonName, format!("minilake {mark:.8}"));
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        parameters.not_before = (std::time::SystemTime::now() - DAY).into();
        parameters.not_after = parameters.not_before + DAY * VALID_DAYS;

        let mut private = OpenOptions::new();
        private.write(true).create(true).truncate(true).mode(0o600);
        private.open(&self.key)?.write_all(key.serialize_pem().as_bytes())?;
        Ok(fs::write(&self.chain, parameters.self_signed(&key)?.pem())?)
    }
}

#[expect(deprecated, reason = "aws-lc adds only post-quantum key exchange, and minutes of build")]
fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
}
