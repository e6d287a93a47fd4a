use std::fs;
use std::ops::Range;
use std::os::unix::fs::symlink;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::Folder;

/// A config. Each entry is `NAME` or `NAME, KEYS`; its source is `NAME.wasm`, but for `kubeadm`.
pub fn config(plugins: &[&str]) -> String {
    let entry = |plugin: &&str| match plugin.split(',').next().unwrap() {
        "kubeadm" => format!("{{source: 'builtin:kubeadm@1', name: {plugin}}}"),
        name => format!("{{source: {name}.wasm, name: {plugin}}}"),
    };
    format!(
        "version: 1\nplugins: [{}]\n",
        plugins.iter().map(entry).collect::<Vec<_>>().join(", ")
    )
}

/// Writes or replaces a volume as the kubelet does: each file is a link through `..data`, and
/// only that link changes.
pub fn mount(folder: &Folder, volume: &str, files: &[(&str, &[u8])]) {
    let volume = folder.path().join(volume);
    fs::create_dir_all(&volume).unwrap();
    let content = tempfile::tempdir_in(&volume).unwrap().keep();
    for (name, bytes) in files {
        fs::write(content.join(name), bytes).unwrap();
        if !volume.join(name).is_symlink() {
            symlink(format!("..data/{name}"), volume.join(name)).unwrap();
        }
    }
    symlink(content, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
}

/// A certificate authority.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut ca = CertificateParams::default();
        ca.distinguished_name.push(DnType::CommonName, "test CA");
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A new certificate for loopback, and its key.
    pub fn issue(&self) -> [String; 2] {
        self.issue_for(2000..4000)
    }

    /// The same, valid only in these years.
    pub fn issue_for(&self, years: Range<i32>) -> [String; 2] {
        let key = KeyPair::generate().unwrap();
        let mut leaf = CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
        leaf.not_before = rcgen::date_time_ymd(years.start, 1, 1);
        leaf.not_after = rcgen::date_time_ymd(years.end, 1, 1);
        [
            leaf.signed_by(&key, &self.0).unwrap().pem(),
            key.serialize_pem(),
        ]
    }

    /// Puts a new certificate in the volume `tls`, and this CA in `ca.crt` if there is none.
    pub fn renew(&self, folder: &Folder) {
        let [certificate, key] = self.issue();
        mount(
            folder,
            "tls",
            &[
                ("tls.crt", certificate.as_bytes()),
                ("tls.key", key.as_bytes()),
            ],
        );
        if !folder.path().join("ca.crt").exists() {
            folder.write("ca.crt", self.pem());
        }
    }
}
