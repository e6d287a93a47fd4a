//! Where logins come from, and where they go.

use std::fs;
use std::os::unix::fs::symlink;

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_sandbox::digest;
use serde_json::{Value, json};

use super::registry::{Registry, Request, response};
use super::{configure, pin, run};
use crate::serving::{Authority, marker};
use crate::support::{Finished, Folder};

const PASSWORD: &str = "s3cret:word";

fn encoded(password: &str) -> String {
    BASE64_STANDARD.encode(format!("ci:{password}"))
}

fn basic() -> String {
    format!("Basic {}", encoded(PASSWORD))
}

/// A 401, unless the request has this authorization. Its body repeats what was sent.
fn demand(request: &Request, authorization: &str, challenge: &str) -> Option<Vec<u8>> {
    (request.authorization.as_deref() != Some(authorization)).then(|| {
        response(
            401,
            &[&format!("WWW-Authenticate: {challenge}")],
            format!("{request:?}"),
        )
    })
}

fn demand_password(request: &Request) -> Option<Vec<u8>> {
    demand(request, &basic(), r#"Basic realm="test""#)
}

fn with_tokens_from(realm: String) -> Registry {
    let registry = Registry::new();
    registry.publish(&marker(1));
    let challenge = format!(r#"Bearer realm="{realm}/token",service="test""#);
    registry.intercept(move |request| demand(request, "Bearer t0ken", &challenge));
    registry
}

fn logged_in(registry: &Registry, login: Value) -> Folder {
    let folder = Folder::new();
    folder.write(
        "docker/config.json",
        json!({"auths": {&registry.host: login}}).to_string(),
    );
    folder
}

fn with_password(registry: &Registry) -> Folder {
    logged_in(registry, json!({"auth": encoded(PASSWORD)}))
}

fn pull(folder: &Folder, registry: &Registry) -> Finished {
    let finished = run(folder, &["pull", &registry.source()]);
    for secret in ["s3cret", "t0ken", &encoded("s3cret")[..12]] {
        assert!(!format!("{finished:?}").contains(secret), "{finished:?}");
    }
    finished
}

#[test]
fn each_form_of_dockers_config_is_read_or_named() {
    let registry = Registry::new();
    registry.publish(&marker(1));
    registry.intercept(demand_password);
    let (host, auth) = (&registry.host, json!({"auth": encoded(PASSWORD)}));
    let auths = |key: &str, login: &Value| json!({"auths": {key: login}}).to_string();
    for (config, status, words) in [
        (auths(host, &auth), 0, ""),
        (
            format!(
                "\u{feff}{}\r\n",
                auths(&format!("https://{host}/v2/"), &auth)
            ),
            0,
            "",
        ),
        (
            auths(host, &json!({"username": "ci", "password": PASSWORD})),
            0,
            "",
        ),
        (
            auths(
                host,
                &json!({"auth": "", "username": "ci", "password": PASSWORD}),
            ),
            0,
            "",
        ),
        (
            auths(
                host,
                &json!({"auth": encoded(PASSWORD), "identitytoken": "", "username": "", "password": ""}),
            ),
            0,
            "",
        ),
        (
            json!({"auths": {host: {}, format!("http://{host}"): auth}}).to_string(),
            0,
            "",
        ),
        (
            json!({"auths": {host: {"auth": ""}}, "credsStore": "absent"}).to_string(),
            2,
            "helper cannot be run",
        ),
        (
            json!({"auths": {host: {"auth": ""}}, "credsStore": "", "credHelpers": {host: ""}})
                .to_string(),
            2,
            "wants a login",
        ),
        (String::new(), 2, "wants a login"),
        (auths("127.0.0.1", &auth), 2, "wants a login"),
        (
            auths(host, &json!({"auth": encoded("s3cret")})),
            2,
            "refused the login",
        ),
        (
            auths(host, &json!({"auth": "s3cret!"})),
            2,
            "is not USER:PASSWORD in base64",
        ),
        (r#"{"auths": "s3cret"}"#.into(), 2, "is not a Docker config"),
        (
            json!({"credsStore": "absent"}).to_string(),
            2,
            "helper cannot be run",
        ),
    ] {
        pull(Folder::new().write("docker/config.json", config), &registry).expect(status, &[words]);
    }
    pull(&Folder::new(), &registry).expect(2, &["wants a login", "docker login"]);
}

#[test]
fn a_password_in_an_argument_is_refused_and_not_repeated() {
    let registry = Registry::new();
    let (host, source) = (&registry.host, registry.source());
    let pinned = format!("oci://ci:s3cret@{host}/a@{}", digest(b""));
    for typed in [
        format!("oci://ci:s3cret@{host}/a:1"),
        format!("oci://ci:a/b@c=s3cret@{host}/a:1"),
        format!("https://ci:s3cret@{host}/a:1"),
        format!("ci:s3cret@{host}/a:1"),
        pinned,
    ] {
        for arguments in [
            &["inspect", &typed][..],
            &["inspect", &source, &typed],
            &["pull", &typed],
            &["pull", &source, "--plain-http", &typed],
            &["push", &typed, &source],
            &["push", "builtin:kubeadm", &typed],
            &["render", "--plugin", &typed],
            &["call", "discovery", &format!("--plugin=name={typed}")],
            &[&typed],
        ] {
            let refused = run(&Folder::new(), arguments);
            refused.expect(2, &[&format!("***@{host}/a")]);
            assert!(!refused.stderr.contains("s3cret"), "{refused:?}");
        }
    }
    assert_eq!(registry.connections(), 0);
}

#[test]
fn a_password_in_a_config_is_refused_and_not_repeated() {
    let registry = Registry::new();
    let host = &registry.host;
    // As long as the tokens of cloud registries, which an excerpt cuts short.
    let token = "s3cret".repeat(500);
    for source in [
        format!("oci://ci:s3cret@{host}/a:1"),
        format!("oci://ci:{token}@{host}/a:1"),
        format!("oci://s3cret@{host}/a@{}", digest(b"")),
        format!("https://ci:my s3cret@{host}/a:1"),
        format!("ci:s3cret@{host}/a:1"),
    ] {
        for line in [
            format!("plugins: [{{name: test, source: '{source}'}}]"),
            format!("plugins: [{{nmae: test, source: '{source}'}}]"),
            format!("plugins: [{{source: '{source}', name: test}}]"),
            format!("plugins: ['{source}']"),
            format!("plugins: [{{source: '{source}' name: test}}]"),
            format!("extensions: [{{url: '{source}', skip: true, name: test}}]"),
        ] {
            let folder = Folder::new();
            folder.write("capiwasm.yaml", format!("version: 1\n{line}\n"));
            let refused = run(&folder, &["call", "discovery"]);
            refused.expect(2, &["capiwasm.yaml:2:"]);
            assert!(!format!("{refused:?}").contains("s3cret"), "{refused:?}");
        }
    }
    assert_eq!(registry.connections(), 0);
}

#[test]
fn a_credential_helper_is_asked_and_never_quoted() {
    let registry = Registry::new();
    registry.publish(&marker(1));
    registry.intercept(demand_password);
    let login = json!({"Username": "ci", "Secret": PASSWORD});
    for (script, status, words) in [
        (format!("echo '{login}'"), 0, ""),
        (
            "echo credentials not found in native keychain; exit 1".into(),
            2,
            "wants a login",
        ),
        (
            "echo s3cret; echo s3cret >&2; exit 1".into(),
            2,
            "docker-credential-test failed",
        ),
        ("echo s3cret".into(), 2, "helper gave no login"),
    ] {
        let folder = Folder::new();
        // A helper is run as `HELPER get`, so the shell runs the file `get`.
        symlink("/bin/sh", folder.path().join("docker-credential-test")).unwrap();
        folder.write("get", format!("read -r host; echo $host >asked; {script}"));
        folder.write(
            "docker/config.json",
            json!({"credHelpers": {&registry.host: "test"}}).to_string(),
        );
        pull(&folder, &registry).expect(status, &[words]);
        assert_eq!(
            fs::read_to_string(folder.path().join("asked"))
                .unwrap()
                .trim(),
            registry.host
        );
    }
}

#[test]
fn a_token_is_fetched_with_a_password_an_identity_token_or_nothing() {
    let scope = "service=test&scope=repository%3Ateam%2Ftest%3Apull";
    let query = format!("/token?{}", scope.replace("%3A", ":"));
    let form = format!("grant_type=refresh_token&client_id=capiwasm&refresh_token=s3cret&{scope}");
    for (login, key, expected) in [
        (json!({}), "token", ("GET", &*query, None, "")),
        (
            json!({"auth": encoded(PASSWORD)}),
            "token",
            ("GET", &query, Some(basic()), ""),
        ),
        (
            json!({"auth": encoded(""), "identitytoken": "s3cret"}),
            "access_token",
            ("POST", "/token", None, &form),
        ),
    ] {
        let tokens = Registry::new();
        let registry = with_tokens_from(format!("http://{}", tokens.host));
        tokens.answer(
            "token",
            response(200, &[], json!({key: "t0ken"}).to_string()),
        );
        pull(&logged_in(&registry, login), &registry).expect(0, &[]);
        let [asked] = &tokens.requests()[..] else {
            panic!("{:?}", tokens.requests())
        };
        let body = str::from_utf8(&asked.body).unwrap();
        assert_eq!(
            (
                &*asked.method,
                &*asked.path,
                asked.authorization.clone(),
                body
            ),
            expected
        );
    }
}

#[test]
fn a_token_is_asked_for_the_scope_of_the_challenge() {
    let push = ["push", "builtin:kubeadm"];
    for (command, challenged, asked) in [
        (
            &["pull"][..],
            "repository:proxy/test:pull",
            "repository:proxy/test:pull",
        ),
        (
            &["pull"],
            "aws repository:team/test:pull",
            "aws&scope=repository:team/test:pull",
        ),
        (&["pull"], "", "repository:team/test:pull"),
        (
            &push,
            "repository:team/test:pull",
            "repository:team/test:pull,push",
        ),
    ] {
        let (registry, tokens) = (Registry::new(), Registry::new());
        registry.publish(&marker(1));
        tokens.answer("token", response(200, &[], r#"{"token": "t0ken"}"#));
        let challenge = format!(
            r#"Bearer realm="http://{}/token",scope="{challenged}""#,
            tokens.host
        );
        registry.intercept(move |request| demand(request, "Bearer t0ken", &challenge));
        run(&Folder::new(), &[command, &[&registry.source()]].concat()).expect(0, &[]);
        let path = tokens.requests()[0]
            .path
            .replace("%2F", "/")
            .replace("%2C", ",");
        assert_eq!(path, format!("/token?scope={asked}"));
    }
}

#[test]
fn a_token_service_can_refuse_a_login_but_not_pass_it_on() {
    let (tokens, other) = (Registry::new(), Registry::new());
    let registry = with_tokens_from(format!("http://{}", tokens.host));
    for (answer, words) in [
        (response(401, &[], PASSWORD), "refused the login"),
        (response(200, &[], PASSWORD), "token service sent no token"),
        (
            response(307, &[&format!("Location: http://{}/", other.host)], ""),
            "token service answered 307",
        ),
    ] {
        tokens.answer("token", answer);
        pull(&with_password(&registry), &registry).expect(2, &[words]);
    }
    assert_eq!(other.connections(), 0);
}

#[test]
fn neither_a_token_service_nor_a_redirect_leads_to_plain_http() {
    let other = Registry::new();
    // The same listener, under a name that is not loopback's.
    let url = format!("http://0.0.0.0:{}", other.port);
    let registry = with_tokens_from(url.clone());
    pull(&with_password(&registry), &registry)
        .expect(2, &["token service does not speak HTTPS", &url]);
    registry.answer(
        "blobs",
        response(307, &[&format!("Location: {url}/?signature=s3cret")], ""),
    );
    pull(&with_password(&registry), &registry)
        .expect(2, &["redirects to does not speak HTTPS", &url]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn redirects_and_upload_locations_get_no_login() {
    let (registry, storage) = (Registry::new(), Registry::new());
    let elsewhere = format!("Location: http://{}", storage.host);
    registry.intercept(move |request| {
        let status = if request.method == "POST" { 202 } else { 307 };
        let moved = || response(status, &[&format!("{elsewhere}{}", request.path)], "");
        demand_password(request).or_else(|| request.path.contains("blobs").then(moved))
    });
    let folder = with_password(&registry);
    run(
        folder.write("a.wasm", marker(1)),
        &["push", "a.wasm", &registry.source()],
    )
    .expect(0, &[]);
    pull(&folder, &registry).expect(0, &[]);
    assert_eq!(
        storage.content(&format!("blobs/{}", digest(&marker(1)))),
        Some(marker(1))
    );

    // Nor can they ask for it.
    storage.intercept(demand_password);
    pull(&with_password(&registry), &registry).expect(2, &["redirects to answered 401"]);
    assert!(
        storage
            .requests()
            .iter()
            .all(|request| request.authorization.is_none())
    );
}

#[test]
fn a_manifest_cannot_name_another_host() {
    let (registry, other) = (Registry::new(), Registry::new());
    let urls = [format!("http://{}/", other.host)];
    let layer =
        json!({"mediaType": "application/wasm", "digest": digest(b"a"), "size": 1, "urls": urls});
    registry.answer(
        "manifests",
        response(200, &[], json!({"layers": [layer]}).to_string()),
    );
    pull(&with_password(&registry), &registry).expect(2, &["no such repository"]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_pod_gets_the_login_the_settings_and_the_cache() {
    let authority = Authority::new();
    let registry = Registry::with_tls(&authority);
    registry.publish(&marker(1));
    registry.intercept(demand_password);
    let folder = with_password(&registry);
    configure(
        folder.write("ca.pem", authority.pem()),
        &registry.source(),
        &pin(&marker(1)),
    );
    let flags = [
        "manifests",
        "--image=capiwasm",
        "-ojson",
        "--registry-secret=login",
        "--registry-ca=ca.pem",
        "--plain-http=a.example.com",
        "--registry-timeout=90s",
        "--cache-claim=plugins",
    ];
    let list = run(&folder, &flags).expect(0, &[]).json();
    assert!(!list.to_string().contains(&encoded(PASSWORD)));
    let named = |list: &Value, key: &str, name: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .find(|item| item[key] == name)
            .unwrap()
            .clone()
    };
    let files = &named(&list["items"], "kind", "ConfigMap")["data"];
    assert_eq!(files["registry-ca.crt"], authority.pem());

    let pod = &named(&list["items"], "kind", "Deployment")["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    for flag in [
        "--registry-ca=config/registry-ca.crt",
        "--plain-http=a.example.com",
        "--registry-timeout=1m 30s",
    ] {
        assert!(
            container["args"].as_array().unwrap().contains(&flag.into()),
            "{flag}"
        );
    }
    let volume_at = |variable| {
        let path = named(&container["env"], "name", variable)["value"].take();
        let mount = named(
            &container["volumeMounts"],
            "mountPath",
            path.as_str().unwrap(),
        );
        named(&pod["volumes"], "name", mount["name"].as_str().unwrap())
    };
    assert_eq!(
        volume_at("CAPIWASM_CACHE_DIR")["persistentVolumeClaim"]["claimName"],
        "plugins"
    );
    assert_eq!(
        volume_at("DOCKER_CONFIG")["secret"],
        json!({"secretName": "login", "items": [{"key": ".dockerconfigjson", "path": "config.json"}]})
    );
}
