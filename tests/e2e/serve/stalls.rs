//! Callers that stop sending or reading shut out no other.

use std::io::{Read, Write};

use capiwasm_protocol::API_VERSION;

use super::{good_and_stuck, head, until_closed};
use crate::serving::{Server, mark, post};
use crate::support::request;

const MIB: u64 = 1 << 20;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// All the calls that one HTTP/2 connection may have, from a caller that accepts no response's body.
fn http2_calls(body: Option<&str>) -> Vec<u8> {
    let no_window = [0, 4, 0, 0, 0, 0];
    let mut bytes = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
    bytes.extend(frame(SETTINGS, 0, 0, &no_window));
    let path = format!("/{API_VERSION}/generatepatches/good-generate?timeout=30s");
    // In HPACK: POST, https, and a path of this length.
    let headers = [&[0x83, 0x87, 0x04, path.len() as u8][..], path.as_bytes()].concat();
    for stream in (1..512).step_by(2) {
        bytes.extend(frame(HEADERS, END_HEADERS, stream, &headers));
        if let Some(body) = body {
            bytes.extend(frame(DATA, END_STREAM, stream, body.as_bytes()));
        }
    }
    bytes
}

fn send(server: &Server, bytes: &[u8]) -> impl Read + use<> {
    let mut connection = server.connect_tls();
    connection.sock.set_nodelay(true).unwrap();
    connection.write_all(bytes).unwrap();
    connection
}

fn failures(server: &Server, cause: &str) -> u64 {
    server.metric(&format!(
        r#"capiwasm_call_failures_total{{plugin="good",hook="GeneratePatches",cause="{cause}"}}"#
    ))
}

#[test]
fn connections_with_stalled_uploads_give_way_and_a_callers_own_stays() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &[]);
    assert_eq!(mark(&server.generate("good")), 1);
    let head = head("good-generate", "30s", 9);
    let mut stalled: Vec<_> = (0..512).map(|_| send(&server, head.as_bytes())).collect();
    // Had it been left to time out, it would have had an answer.
    assert_eq!(until_closed(stalled.swap_remove(0)), "");

    assert_eq!(mark(&server.generate("good")), 1);
    assert_eq!(server.metric("capiwasm_connections_total"), 513);
    let newcomer = server.new_client().build().unwrap();
    let url = server.url_of("good-generate", "30s");
    assert_eq!(mark(&post(&newcomer, &url, request(1).to_string())), 1);
}

#[test]
fn stalled_uploads_give_up_their_memory() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--buffer-memory=48Mi"]);
    let length = 6 * MIB as usize;
    let all_but_a_byte = head("good-generate", "30s", length) + &" ".repeat(length - 1);
    let _stalled: Vec<_> = (0..10)
        .map(|_| send(&server, all_but_a_byte.as_bytes()))
        .collect();
    server.wait_for("uploads to give way", || {
        (failures(&server, "overloaded") == 3).then_some(())
    });

    let mut large = request(1);
    large["padding"] = " ".repeat(length).into();
    assert_eq!(mark(&server.call("good-generate", &large)), 1);
    assert_eq!(failures(&server, "overloaded"), 4);
    server.logged(&["had not arrived when newer ones needed its memory"]);
}

#[test]
fn empty_http2_streams_give_up_their_memory() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--buffer-memory=48Mi"]);
    let _stalled: Vec<_> = (0..8).map(|_| send(&server, &http2_calls(None))).collect();
    server.wait_for("streams to give way", || {
        (failures(&server, "overloaded") > 0).then_some(())
    });
    server.wait_for("every stream to be read", || {
        let calls = server.metric("capiwasm_calls_total");
        (calls >= 8 * 256 - 768).then_some(())
    });
    assert_eq!(mark(&server.generate("good")), 1);
    assert!(server.metric("capiwasm_buffered_bytes") <= 48 * MIB);
}

#[test]
fn responses_that_are_not_read_give_up_their_memory() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--buffer-memory=48Mi"]);
    let mut stalled = Vec::new();
    for connections in 1..=20 {
        stalled.push(send(&server, &http2_calls(Some("{}"))));
        server.wait_for("the calls", || {
            (server.metric("capiwasm_calls_total") == connections * 256).then_some(())
        });
    }
    assert_eq!(mark(&server.generate("good")), 1);
    assert!(server.metric("capiwasm_buffered_bytes") <= 48 * MIB);
    assert_eq!(failures(&server, "overloaded"), 0);
}
