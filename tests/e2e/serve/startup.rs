//! Certificates and flags, and those that cannot work.

use reqwest::Identity;

use super::good_and_stuck;
use crate::serving::{Authority, Server};

#[test]
fn client_certificates_are_required_once_a_ca_is_given() {
    let (folder, trusted) = (good_and_stuck(), Authority::new());
    // The first of two, in a file as an editor on Windows saves it.
    let saved = format!("\u{feff}{}{}", trusted.pem(), Authority::new().pem());
    folder.write("clients.crt", saved.replace('\n', "\r\n"));
    let server = Server::start(&folder, &["--client-ca=clients.crt"]);
    let admits = |authority: &Authority| {
        let identity = Identity::from_pem(authority.issue().concat().as_bytes()).unwrap();
        let client = server.new_client().identity(identity).build().unwrap();
        client
            .post(server.url_of("discovery", "10s"))
            .send()
            .is_ok()
    };
    let other = Authority::new();
    assert_eq!((admits(&trusted), admits(&other)), (true, false));
    assert!(
        server
            .client
            .post(server.url_of("discovery", "10s"))
            .send()
            .is_err()
    );
    server.logged(&["TLS handshake failed", "no certificates"]);

    server.reload("certificates", "accepted", || {
        _ = folder.write("clients.crt", other.pem())
    });
    assert_eq!((admits(&trusted), admits(&other)), (false, true));
}

#[test]
fn what_cannot_work_is_refused_at_start() {
    let folder = good_and_stuck();
    let ([certificate, _], [_, other_key]) = (Authority::new().issue(), Authority::new().issue());
    folder
        .write("mixed/tls.crt", &certificate)
        .write("mixed/tls.key", other_key);
    folder
        .write("keyless/tls.crt", &certificate)
        .write("keyless/tls.key", &certificate);
    let [expired, key] = Authority::new().issue_for(2000..2001);
    folder
        .write("expired/tls.crt", expired)
        .write("expired/tls.key", key);
    folder.write("bad.yaml", "version: 1\nplugin: []");
    let running = Server::start(&folder, &[]);
    let taken = format!(
        "--health-listen={}",
        running.health_url.trim_start_matches("http://")
    );
    for (argument, words) in [
        ("--cert-dir=absent", "cannot use absent/tls.crt"),
        (
            "--cert-dir=mixed",
            "tls.key is not the key of the first certificate",
        ),
        (
            "--cert-dir=keyless",
            "keyless/tls.key: it is not an unencrypted private key",
        ),
        (
            "--cert-dir=expired",
            "expired/tls.crt: its certificate expired at 2001-01-01T00:00:00Z",
        ),
        ("--client-ca=bad.yaml", "certificates in PEM"),
        ("--config=bad.yaml", "bad.yaml:2:"),
        (
            "--plugin=oci://registry.example.com/naming:1",
            "a server needs its sha256",
        ),
        (
            "--record-failures=bad.yaml/failures",
            "cannot use bad.yaml/failures",
        ),
        ("--health-listen=9440", "give IP:PORT"),
        ("--buffer-memory=256", "a size of at least 48Mi"),
        ("--log-level=5", "error, warn, info, debug"),
        (&taken, "cannot listen on 127.0.0.1:"),
    ] {
        folder
            .run(&["serve", "--listen=localhost:0", argument])
            .expect(2, &[words]);
    }
    folder
        .run(&["serve", "--listen=:0"])
        .expect(2, &["not a loopback address, so it needs --cert-dir"]);
}
