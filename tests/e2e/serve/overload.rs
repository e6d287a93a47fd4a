//! Timeouts, and the shares of workers, memory and connections.

use std::io::Write;
use std::thread;

use capiwasm_protocol::API_VERSION;
use capiwasm_protocol::wire::MAX_REQUEST_BYTES;
use serde_json::json;

use super::{good_and_stuck, head, until_closed};
use crate::serving::{Server, failure, mark, post};
use crate::support::request;

#[test]
fn the_callers_timeout_ends_a_call_and_frees_its_worker() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--workers=2"]);
    let url = server.url_of("stuck-generate", "1s");
    // One of them runs, and the others time out in the queue.
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let message = failure(&post(&server.client, &url, request(1).to_string()));
                assert_eq!(
                    message,
                    "stuck-generate did not answer within the caller's timeout of 1s"
                );
            });
        }
    });
    server.wait_for("idle workers", || {
        (server.metric("capiwasm_calls_running") == 0).then_some(())
    });
    assert_eq!(server.stop().matches(r#""cluster":"shop/eu-7""#).count(), 3);
}

#[test]
fn a_stuck_plugin_takes_only_its_share_of_workers_and_memory() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--workers=2", "--buffer-memory=48Mi"]);
    let body = request(1).to_string();
    let callers: Vec<_> = (0..50)
        .map(|_| {
            let mut caller = server.connect_tls();
            write!(
                caller,
                "{}{body}",
                head("stuck-generate", "30s", body.len())
            )
            .unwrap();
            caller
        })
        .collect();
    let load = || {
        (
            server.metric("capiwasm_calls_running"),
            server.metric("capiwasm_calls_waiting"),
        )
    };
    server.wait_for("50 calls", || (load() == (1, 49)).then_some(()));

    for _ in 0..20 {
        assert_eq!(mark(&server.generate("good")), 1);
    }
    let large = format!("{body}{}", " ".repeat(MAX_REQUEST_BYTES - body.len()));
    let mut filler = server.connect_tls();
    write!(
        filler,
        "{}{large}",
        head("stuck-generate", "30s", large.len())
    )
    .unwrap();
    server.wait_for("51 calls", || (load() == (1, 50)).then_some(()));
    let refused = post(
        &server.client,
        &server.url_of("stuck-generate", "30s"),
        large,
    );
    assert_eq!(failure(&refused), "plugin stuck has too many calls waiting");
    assert_eq!(mark(&server.generate("good")), 1);
    assert_eq!(server.call("discovery", &json!({}))["status"], "Success");

    drop((callers, filler));
    let calls = || server.metric(r#"capiwasm_calls_total{plugin="stuck""#);
    server.wait_for("callers that hung up to be counted", || {
        (calls() == 52).then_some(())
    });
}

#[test]
fn slow_and_idle_connections_are_closed() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--idle-timeout=2s"]);
    let sent = |text: &str| {
        let mut connection = server.connect_tls();
        connection.write_all(text.as_bytes()).unwrap();
        connection
    };
    let body = request(1).to_string();
    let no_handshake = server.connect();
    let half_a_head = sent("POST / HT");
    let half_a_body = sent(&(head("good-generate", "1s", 100) + "{"));
    let one_call = sent(&(head("good-generate", "30s", body.len()) + &body));
    let longer_than_idle = sent(&(head("stuck-generate", "3s", body.len()) + &body));

    assert_eq!(until_closed(no_handshake), "");
    assert_eq!(until_closed(half_a_head), "");
    assert!(until_closed(one_call).contains("Success"));
    assert!(
        until_closed(half_a_body)
            .contains("the request did not arrive within the caller's timeout of 1s")
    );
    assert!(until_closed(longer_than_idle).contains("did not answer within"));
}

#[test]
fn idle_connections_give_way_when_there_are_too_many() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--idle-timeout=1h"]);
    let discover = format!("POST /{API_VERSION}/discovery HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let mut idle: Vec<_> = (0..512)
        .map(|_| {
            let mut connection = server.connect_tls();
            connection.sock.set_nodelay(true).unwrap();
            connection.write_all(discover.as_bytes()).unwrap();
            connection
        })
        .collect();
    assert_eq!(mark(&server.generate("good")), 1);
    assert!(until_closed(idle.swap_remove(0)).contains("good-generate"));
}
