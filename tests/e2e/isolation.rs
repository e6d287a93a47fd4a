//! What a guest can learn of the machine: nothing.

use crate::serving::{Server, config};
use crate::support::{Finished, Folder, Guest, request};

fn wasi(name: &str, parameters: &str) -> String {
    format!(
        r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} (param {parameters}) (result i32)))"#
    )
}

fn shown(guest: &Guest) -> Vec<u64> {
    let run = Folder::new().plugin(&guest.build(), "").generate();
    run.expect(0, &[])
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("log: "))
        .map(|number| number.parse().unwrap())
        .collect()
}

#[test]
fn there_are_no_files_arguments_or_environment() {
    let imports = ["environ_sizes_get", "args_sizes_get", "fd_prestat_get"]
        .map(|name| wasi(name, "i32 i32"))
        .concat();
    let guest = Guest::new(
        "(drop (call $environ_sizes_get (i32.const 64) (i32.const 68))) (call $show (i64.load (i32.const 64)))
         (drop (call $args_sizes_get (i32.const 64) (i32.const 68))) (call $show (i64.load (i32.const 64)))
         (call $show (i64.extend_i32_u (call $fd_prestat_get (i32.const 3) (i32.const 64))))",
    );
    let bad_descriptor = 8;
    assert_eq!(shown(&guest.with(&imports)), [0, 0, bad_descriptor]);
}

#[test]
fn no_socket_can_be_made() {
    let package = "package wasi:sockets@0.2.0;
        interface network {
            enum ip-address-family { ipv4, ipv6 }
            enum error-code { unknown, access-denied, not-supported, invalid-argument, out-of-memory, timeout,
                concurrency-conflict, not-in-progress, would-block, invalid-state, new-socket-limit, address-not-bindable,
                address-in-use, remote-unreachable, connection-refused, connection-reset, connection-aborted,
                datagram-too-large, name-unresolvable, temporary-resolver-failure, permanent-resolver-failure }
        }
        interface tcp { resource tcp-socket; }
        interface tcp-create-socket {
            use network.{error-code, ip-address-family};
            use tcp.{tcp-socket};
            create-tcp-socket: func(address-family: ip-address-family) -> result<tcp-socket, error-code>;
        }";
    for protocol in ["tcp", "udp"] {
        let named = |text: &str| text.replace("tcp", protocol);
        let guest = Guest::new("(call $create (i32.const 0) (i32.const 64)) (call $show (i64.load8_u (i32.const 64))) (call $show (i64.load8_u (i32.const 68)))")
            .with(&named(r#"(import "wasi:sockets/tcp-create-socket@0.2.0" "create-tcp-socket" (func $create (param i32 i32)))"#))
            .importing(&named(package), &named("import wasi:sockets/tcp-create-socket@0.2.0;"));
        let (error, access_denied) = (1, 1);
        assert_eq!(shown(&guest), [error, access_denied], "{protocol}");
    }
}

#[test]
fn the_clock_ticks_on_each_reading_and_sleep_takes_no_time() {
    let read = |clock| {
        format!(
            "(drop (call $clock_time_get (i32.const {clock}) (i64.const 0) (i32.const 64))) (call $show (i64.load (i32.const 64)))"
        )
    };
    // One relative subscription to the monotonic clock, for an hour.
    let sleep = "(i32.store (i32.const 144) (i32.const 1)) (i64.store (i32.const 152) (i64.const 3600000000000))
        (drop (call $poll_oneoff (i32.const 128) (i32.const 256) (i32.const 1) (i32.const 72)))";
    let guest = Guest::new(&[&read(0), &read(1), sleep, &read(1)].concat()).with(
        &[
            wasi("clock_time_get", "i32 i64 i32"),
            wasi("poll_oneoff", "i32 i32 i32 i32"),
        ]
        .concat(),
    );
    assert_eq!(
        shown(&guest),
        [1_000_001_000, 1_000_002_000, 3_601_000_003_000]
    );
}

#[test]
fn random_bytes_never_change() {
    let guest = Guest::new(
        "(drop (call $random_get (i32.const 64) (i32.const 4))) (call $show (i64.load32_u (i32.const 64)))",
    );
    // The low bytes of SplitMix64's first outputs from seed 0: e220a8397b1dcdaf, 6e789e6aa1b965f4,
    // 06c45d188009454f and f88bb8a8724c81ec.
    assert_eq!(
        shown(&guest.with(&wasi("random_get", "i32 i32"))),
        [0xec4f_f4af]
    );
}

#[test]
fn nan_has_one_bit_pattern() {
    // x86 would set the sign bit, and Arm would not.
    let guest = Guest::new(
        "(call $show (i64.reinterpret_f64 (f64.div (f64.load (i32.const 64)) (f64.load (i32.const 72)))))",
    );
    assert_eq!(shown(&guest), [0x7ff8_0000_0000_0000]);
}

#[test]
fn nothing_is_left_from_an_earlier_call() {
    // Loading calls `describe`, which leaves a 1 at address 0.
    assert_eq!(
        shown(&Guest::new("(call $show (i64.load (i32.const 0)))")),
        [0]
    );
}

#[test]
fn a_server_clears_the_pages_that_it_keeps_and_those_that_it_gives_back() {
    // Marks each 4 KiB from 1 MiB to 25, which is past what the pool keeps resident.
    let page = "(i32.add (i32.const 0x100000) (i32.shl (local.get $i) (i32.const 12)))";
    let step = format!(
        "(if (i32.eqz (local.get $i)) (then (drop (memory.grow (i32.const 400)))))
         (if (i32.load {page}) (then (call $fail `an earlier call marked this page`)))
         (i32.store {page} (i32.const 1))"
    );
    let folder = Folder::new();
    folder
        .write("marks.wasm", Guest::repeating(24 * 256, &step).build())
        .write("capiwasm.yaml", config(&["marks"]));
    let server = Server::start(&folder, &[]);
    for _ in 0..5 {
        let response = server.generate("marks");
        assert_eq!(response["status"], "Success", "{response}");
    }
}

#[test]
fn plugins_run_in_a_small_address_space() {
    let folder = Folder::new();
    // Past the 64 MiB that such a process reserves at first.
    folder.plugin(
        &Guest::new(
            "(drop (memory.grow (i32.const 1500))) (i32.store (i32.const 90000000) (i32.const 1))",
        )
        .build(),
        "",
    );
    let mut limited = folder.program("sh");
    limited.args([
        "-c",
        r#"ulimit -v 3000000 && exec "$0" call test-generate"#,
        env!("CARGO_BIN_EXE_capiwasm"),
    ]);
    Finished::of(&mut limited, &request(1).to_string()).expect(0, &[]);
}
