//! Sustained load. The ignored tests are the long forms, which `make soak` runs one at a time.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::serving::{
    Authority, Server, config, failure, mark, marker, mount, post, with_ntp_server,
};
use crate::support::{Folder, Guest, RANDOM_GET, patches_by_uid, request};

const CALLERS: u64 = 8;
const MIB: u64 = 1 << 20;

#[test]
fn a_short_soak() {
    soak(2_000, 12);
}

#[test]
#[ignore = "takes minutes"]
fn a_million_calls_through_a_hundred_reloads() {
    soak(1_000_000, 100);
}

/// What the callers share with whoever reloads.
#[derive(Default)]
struct Progress {
    calls: AtomicU64,
    /// The number of the last reload that is known to be accepted.
    serving: AtomicU64,
}

/// Each reload brings a new plugin, and one in four does so in a config that must be rejected.
fn is_rejected(reload: u64) -> bool {
    reload % 4 == 1
}

/// Another one in four breaks a second plugin, which must hold back no other.
fn swap_config(folder: &Folder, reload: u64) {
    let mut config = config(&["kubeadm", "marker", "traps", "breaks"]);
    if is_rejected(reload) {
        config += "unknown: key";
    }
    let traps = Guest::new("unreachable").build();
    let breaks = if reload % 4 == 3 {
        &traps[..100]
    } else {
        &traps
    };
    mount(
        folder,
        "config",
        &[
            ("capiwasm.yaml", config.as_bytes()),
            ("marker.wasm", &marker(reload)),
            ("traps.wasm", &traps),
            ("breaks.wasm", breaks),
        ],
    );
}

fn soak(calls: u64, reloads: u64) {
    let (folder, authority, progress) = (Folder::new(), Authority::new(), Progress::default());
    swap_config(&folder, 0);
    authority.renew(&folder);
    let server = Server::start(
        &folder,
        &["--config=config/capiwasm.yaml", "--cert-dir=tls"],
    );
    let (started, mut resident) = (Instant::now(), Vec::new());

    under_load(
        CALLERS,
        |caller, running| keep_calling(&server, &progress, caller, running),
        || {
            for reload in 1..=reloads {
                let accepted = !is_rejected(reload);
                server.reload(
                    "config",
                    if accepted { "accepted" } else { "rejected" },
                    || {
                        swap_config(&folder, reload);
                        // The rest are left for the server to notice.
                        if reload % 5 != 0 {
                            server.signal(Signal::HUP);
                        }
                    },
                );
                if accepted {
                    progress.serving.store(reload, SeqCst);
                }
                if reload == reloads / 2 {
                    let old = server.certificate();
                    authority.renew(&folder);
                    server.wait_for("the new certificate", || {
                        (server.certificate() != old).then_some(())
                    });
                }
                let due = calls * reload / reloads;
                server.wait_for("calls", || {
                    (progress.calls.load(SeqCst) >= due).then_some(())
                });
                if cfg!(target_os = "linux") {
                    resident.push(server.metric("process_resident_memory_bytes"));
                }
            }
        },
    );

    let answered = progress.calls.load(SeqCst);
    assert_eq!(server.metric("capiwasm_calls_total"), answered);
    assert_eq!(
        server.metric("capiwasm_plugin_changes_total"),
        reloads - reloads.div_ceil(4)
    );
    println!(
        "{answered} calls through {reloads} reloads in {:.1?}",
        started.elapsed()
    );
    check_memory(&resident);
    server.stop();
}

fn check_memory(resident: &[u64]) {
    let quarters = resident.chunks(resident.len().div_ceil(4).max(1));
    let peaks: Vec<_> = quarters
        .map(|quarter| quarter.iter().max().unwrap() / MIB)
        .collect();
    println!("resident memory, in MiB, at most in each quarter: {peaks:?}");
    if let [_warm_up, warm, _, last] = peaks[..] {
        assert!(last <= warm + 8, "memory grows");
    }
    assert!(peaks.iter().all(|peak| *peak < 150));
}

/// Each request is like no other, so an answer that reached the wrong caller would show.
fn keep_calling(server: &Server, progress: &Progress, caller: u64, running: &dyn Fn() -> bool) {
    let (mut client, mut newest) = (server.client.clone(), 0);
    let templates = [request(2), request(20)];
    for call in (0..).take_while(|_| running()) {
        // A quarter share one HTTP/2 connection throughout. The others reconnect, in either protocol.
        match (caller % 4, call % 200) {
            (1 | 2, 0) => client = server.new_client().http1_only().build().unwrap(),
            (3, 0) => client = server.new_client().build().unwrap(),
            _ => {}
        }
        let ntp_server = format!("ntp-{caller}-{call}.example.com");
        let (template, pools) = if call % 50 == 1 {
            (&templates[1], 20)
        } else {
            (&templates[0], 2)
        };
        let body = with_ntp_server(template.clone(), &ntp_server).to_string();
        let ask = |handler| post(&client, &server.url_of(handler, "30s"), body);
        if call % 100 == 0 {
            assert!(failure(&ask("traps-generate")).contains("trapped"));
        } else if call % 10 == 0 {
            let oldest = newest.max(progress.serving.load(SeqCst));
            newest = mark(&ask("marker-generate"));
            assert!(
                newest >= oldest && !is_rejected(newest),
                "set {newest} answered after set {oldest}"
            );
        } else {
            let patches = patches_by_uid(&ask("kubeadm-generate"));
            assert_eq!(patches.len(), pools + 1);
            assert!(
                patches
                    .values()
                    .all(|patch| patch.to_string().contains(&ntp_server))
            );
        }
        progress.calls.fetch_add(1, SeqCst);
    }
}

/// Runs `load` on this many threads until `observe` has returned or panicked.
fn under_load<T>(
    threads: u64,
    load: impl Fn(u64, &dyn Fn() -> bool) + Sync,
    observe: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        let leash = |thread| {
            let ((leash, held), load) = (mpsc::channel::<()>(), &load);
            scope.spawn(move || load(thread, &|| held.try_recv() == Err(TryRecvError::Empty)));
            leash
        };
        let _leashes: Vec<_> = (0..threads).map(leash).collect();
        observe()
    })
}

/// Each limit that a call can meet, with a guest that meets it, and any settings that it needs.
fn offenders() -> Vec<(&'static str, &'static str, Guest)> {
    let forever = |step: &str| Guest::new(&format!("(loop {step} (br 0))"));
    let dirty = "(memory.fill (i32.shl (memory.grow (i32.const 100)) (i32.const 16)) (i32.const 1) (i32.const 6553600))";
    let megabytes = "(i32.const 0) (i32.const 3000000)";
    let grown = |step: &str| Guest::new(&format!("(drop (memory.grow (i32.const 100))) {step}"));
    vec![
        // On a busy machine, the deadline comes before the default fuel runs out.
        ("fuel", "fuel: 500000000", forever("")),
        (
            "deadline",
            "fuel: 1000000000000000, deadline: 1s",
            forever(""),
        ),
        ("memory", "", forever(dirty)),
        (
            "stack",
            "",
            Guest::new("(call $down)").with("(func $down (call $down))"),
        ),
        (
            "tableElements",
            "",
            forever("(drop (table.grow $t (ref.null func) (i32.const 1000)))")
                .with("(table $t 0 funcref)"),
        ),
        ("instances", "instances: 1", Guest::new("")),
        (
            "handles",
            "",
            forever(
                "(global.set $heap (i32.const 65536)) (call $templates (local.get $cluster) (i32.const 16))",
            ),
        ),
        (
            "transfer",
            "",
            grown(&format!("(call $log `` {megabytes})")),
        ),
        (
            "output",
            "",
            forever("(call $report `T2` (i32.const 0) (i32.const 0) `` ``)"),
        ),
        (
            "randomBytes",
            "",
            grown(&format!("(drop (call $random {megabytes}))")).with(RANDOM_GET),
        ),
    ]
}

#[test]
fn a_healthy_plugin_answers_beside_one_at_each_limit() {
    beside_each_limit(2, 5);
}

#[test]
#[ignore = "takes minutes"]
fn a_healthy_plugins_latency_beside_50_callers_at_each_limit() {
    beside_each_limit(50, 500);
}

/// Prints latencies, which mean something only on a quiet machine.
fn beside_each_limit(callers: u64, samples: usize) {
    for (limit, limits, guest) in offenders() {
        let folder = Folder::new();
        folder.write("offender.wasm", guest.build());
        folder.write(
            "capiwasm.yaml",
            config(&["kubeadm", &format!("offender, limits: {{{limits}}}")]),
        );
        let server = Server::start(&folder, &[]);
        let (url, body) = (
            server.url_of("offender-generate", "10s"),
            request(2).to_string(),
        );
        let at_limit = AtomicU64::new(0);
        let offend = |_, running: &dyn Fn() -> bool| {
            while running() {
                let message = failure(&post(&server.client, &url, body.clone()));
                let met = message.contains(&format!("(limits.{limit})"));
                assert!(
                    met || message.contains("caller's timeout")
                        || message.contains("limits.deadline"),
                    "{message}"
                );
                at_limit.fetch_add(met.into(), SeqCst);
            }
        };
        let healthy = with_ntp_server(request(2), "ntp.example.com");
        let mut times = under_load(callers, offend, || {
            server.wait_for(limit, || (at_limit.load(SeqCst) > 0).then_some(()));
            let time = |_| {
                thread::sleep(Duration::from_millis(5));
                let started = Instant::now();
                assert_eq!(
                    patches_by_uid(&server.call("kubeadm-generate", &healthy)).len(),
                    3
                );
                started.elapsed()
            };
            (0..samples).map(time).collect::<Vec<_>>()
        });
        times.sort();
        println!(
            "{limit:14} p50 {:>8.1?}  p99 {:>8.1?}  (the guideline is 200ms)",
            times[samples / 2],
            times[samples * 99 / 100]
        );
    }
}
