//! Each limit of the sandbox, from both sides.

use crate::support::{Folder, Guest, RANDOM_GET};

/// The guest passes under `enough`, and under `too_little` fails with `message`.
#[track_caller]
fn both_sides(guest: &[u8], setting: &str, enough: &str, too_little: &str, message: &str) {
    let folder = Folder::new();
    folder
        .plugin(guest, &format!("limits: {{{setting}: {enough}}}"))
        .generate()
        .expect(0, &[]);
    let failure = folder
        .plugin(guest, &format!("limits: {{{setting}: {too_little}}}"))
        .generate()
        .failure();
    assert!(
        failure.ends_with(&format!("{message} (limits.{setting})")),
        "{failure}"
    );
}

/// With no setting changed but `limits`, the guest fails at `setting`.
#[track_caller]
fn stopped_by(guest: &Guest, limits: &str, setting: &str) {
    let failure = Folder::new()
        .plugin(&guest.build(), &format!("limits: {{{limits}}}"))
        .generate()
        .failure();
    assert!(
        failure.ends_with(&format!("(limits.{setting})")),
        "{failure}"
    );
}

fn fuel_used(guest: &Guest) -> u64 {
    let run = Folder::new().plugin(&guest.build(), "").generate();
    let line = run
        .expect(0, &[])
        .stderr
        .lines()
        .find_map(|line| line.strip_prefix("fuel: "))
        .unwrap();
    line.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn component_size() {
    let guest = Guest::new("").build();
    let (size, less) = (guest.len().to_string(), (guest.len() - 1).to_string());
    both_sides(
        &guest,
        "componentSize",
        &size,
        &less,
        &format!("is larger than {less}"),
    );
}

/// A compiled component is cached, so these two need bytes that never compiled.
#[test]
fn compile_time() {
    Folder::new()
        .plugin(&Guest::new("(nop)").build(), "limits: {compileTime: 1m}")
        .generate()
        .expect(0, &[]);
    let functions: String = (0..20_000)
        .map(|n| format!(r#"(func (export "f{n}") (result i32) (i32.const {n}))"#))
        .collect();
    stopped_by(
        &Guest::new("").with(&functions),
        "compileTime: 100ms",
        "compileTime",
    );
}

#[test]
fn compile_memory() {
    Folder::new()
        .plugin(
            &Guest::new("(nop) (nop)").build(),
            "limits: {compileMemory: 512Mi}",
        )
        .generate()
        .expect(0, &[]);
    // Each level instantiates the one below twice.
    let mut levels =
        String::from("(component $c0 (core module $m) (core instance (instantiate $m)))");
    for level in 1..=24 {
        let below = level - 1;
        levels += &format!(
            "(component $c{level} (instance (instantiate $c{below})) (instance (instantiate $c{below})))"
        );
    }
    let bomb = wat::parse_str(format!(
        "(component {levels} (instance (instantiate $c24)))"
    ))
    .unwrap();
    let failure = Folder::new()
        .plugin(&bomb, "limits: {compileMemory: 128Mi}")
        .generate()
        .failure();
    assert!(
        failure.ends_with("needs more than 128Mi of memory to compile (limits.compileMemory)"),
        "{failure}"
    );
}

#[test]
fn start_fuel_is_apart_from_the_hooks() {
    let start = "(start $start) (func $start (local $n i32)
        (loop (br_if 0 (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 1000000)))))";
    let guest = Guest::new("").with(start);
    both_sides(
        &guest.build(),
        "startFuel",
        "20000000",
        "1000000",
        "used more than 1000000 fuel to start",
    );
    assert_eq!(fuel_used(&guest), fuel_used(&Guest::new("")));
}

#[test]
fn fuel() {
    both_sides(
        &Guest::repeating(100_000, "").build(),
        "fuel",
        "1000000",
        "500000",
        "used more than 500000 fuel",
    );
}

#[test]
fn an_endless_loop_meets_the_default_fuel() {
    // A busy machine must not let the deadline come first.
    stopped_by(&Guest::new("(loop (br 0))"), "deadline: 10m", "fuel");
}

#[test]
fn the_hosts_work_costs_fuel() {
    let cost = |step: &str, fields: &str| {
        let used = |times| fuel_used(&Guest::repeating(times, step).with(fields));
        (used(101) - used(1)) / 100
    };
    assert!(cost("(drop (memory.grow (i32.const 0)))", "") > 100);
    assert!(cost("(call $log `` ``)", "") > 100);
    assert!(cost("(call $log `` (i32.const 200000) (i32.const 100000))", "") > 100_000);
    assert!(
        cost(
            "(drop (call $random (i32.const 300000) (i32.const 10000)))",
            RANDOM_GET
        ) > 100_000
    );
    stopped_by(
        &Guest::new("(loop (call $log `` (i32.const 200000) (i32.const 100000)) (br 0))"),
        "fuel: 10000000",
        "fuel",
    );
}

#[test]
fn deadline() {
    Folder::new()
        .plugin(
            &Guest::repeating(1000, "").build(),
            "limits: {deadline: 1m}",
        )
        .generate()
        .expect(0, &[]);
    stopped_by(
        &Guest::new("(loop (br 0))"),
        "deadline: 500ms, fuel: 1000000000000000",
        "deadline",
    );
}

#[test]
fn one_long_instruction_cannot_outlast_the_deadline() {
    let fill = "(drop (memory.grow (i32.const 32000))) (memory.fill (i32.const 600000) (i32.const 1) (i32.const 2000000000))";
    stopped_by(
        &Guest::new(fill),
        "deadline: 100ms, memory: 3Gi, fuel: 10000000000",
        "deadline",
    );
}

#[test]
fn memory() {
    let guest = Guest::new("(drop (memory.grow (i32.const 24)))").build();
    both_sides(
        &guest,
        "memory",
        "2Mi",
        "1984Ki",
        "asked for more than 1984Ki of memory",
    );
    stopped_by(
        &Guest::new("(loop (drop (memory.grow (i32.const 100))) (br 0))"),
        "",
        "memory",
    );
}

#[test]
fn memory_is_the_sum_of_all_memories() {
    let guest = Guest::new("(drop (memory.grow $last (i32.const 24)))")
        .with(&format!("{} (memory $last 0)", "(memory 16)".repeat(14)));
    both_sides(
        &guest.build(),
        "memory",
        "16Mi",
        "15Mi",
        "asked for more than 15Mi of memory",
    );
}

#[test]
fn stack() {
    let recurse = "(func $down (param i32) (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))))";
    let guest = |depth: u32| Guest::new(&format!("(call $down (i32.const {depth}))")).with(recurse);
    // Far more than the 8 MiB that the calling thread has.
    both_sides(
        &guest(400_000).build(),
        "stack",
        "64Mi",
        "1Mi",
        "used more than 1Mi of stack",
    );
    stopped_by(&guest(u32::MAX), "", "stack");
    stopped_by(&guest(u32::MAX), "stack: 64Mi", "stack");
}

#[test]
fn table_elements() {
    let guest = |by: u32| {
        Guest::new(&format!(
            "(drop (table.grow $t (ref.null func) (i32.const {by})))"
        ))
        .with("(table $t 0 funcref)")
    };
    both_sides(
        &guest(200_000).build(),
        "tableElements",
        "200100",
        "199999",
        "asked for more than 199999 table elements",
    );
    stopped_by(&guest(200_000_000), "", "tableElements");
}

#[test]
fn instances() {
    both_sides(
        &Guest::new("").build(),
        "instances",
        "10",
        "1",
        "has more than 1 instances, memories or tables",
    );
}

#[test]
fn handles() {
    let fetch = "(global.set $heap (i32.const 65536)) (call $templates (local.get $cluster) (i32.const 16))";
    both_sides(
        &Guest::repeating(100, fetch).build(),
        "handles",
        "420",
        "400",
        "held more than 400 handles",
    );
    stopped_by(
        &Guest::new(&format!("(loop {fetch} (br 0))")),
        "",
        "handles",
    );
}

#[test]
fn transfer_counts_strings_that_share_their_bytes() {
    let region = "(i32.const 200000) (i32.const 100000)";
    let guest = Guest::new(&format!("(call $log {region} {region})")).build();
    both_sides(
        &guest,
        "transfer",
        "200Ki",
        "150Ki",
        "passed more than 150Ki to the host at once, or for one template",
    );
}

#[test]
fn transfer_counts_all_patches_of_a_template() {
    let guest = Guest::repeating(
        1000,
        "(call $merge-patch (local.get $out) (local.get $first) `{}`)",
    )
    .build();
    both_sides(
        &guest,
        "transfer",
        "2000",
        "1999",
        "passed more than 1999 to the host at once, or for one template",
    );
}

#[test]
fn output() {
    let report = "(call $report `T2` (i32.const 0) (i32.const 0) `` ``)";
    both_sides(
        &Guest::repeating(1000, report).build(),
        "output",
        "128Ki",
        "120Ki",
        "gave more than 120Ki of patches and findings",
    );
    stopped_by(
        &Guest::new(&format!("(loop {report} (br 0))")),
        "",
        "output",
    );
}

#[test]
fn random_bytes() {
    let guest = Guest::new("(drop (call $random (i32.const 300000) (i32.const 2048)))")
        .with(RANDOM_GET)
        .build();
    both_sides(
        &guest,
        "randomBytes",
        "2Ki",
        "2047",
        "asked for more than 2047 of random bytes at once",
    );
}

#[test]
fn log_lines_and_bytes_are_cut_and_the_hook_goes_on() {
    let guest = Guest::repeating(10, "(call $log `info` `hello`)").build();
    for (limits, lines, notice) in [
        ("logLines: 10, logBytes: 50", 10, None),
        (
            "logLines: 9",
            9,
            Some("the log was cut after 9 lines (limits.logLines)"),
        ),
        (
            "logBytes: 49",
            9,
            Some("the log was cut after 49 bytes (limits.logBytes)"),
        ),
    ] {
        let run = Folder::new()
            .plugin(&guest, &format!("limits: {{{limits}}}"))
            .generate();
        run.expect(0, notice.as_slice());
        assert_eq!(
            (
                run.stderr.matches("log: hello\n").count(),
                run.stderr.contains("was cut")
            ),
            (lines, notice.is_some())
        );
    }
}

#[test]
fn a_flood_of_stdout_is_discarded() {
    let write = "(memory.fill (i32.const 300000) (i32.const 120) (i32.const 4096))
        (i32.store (i32.const 64) (i32.const 300000)) (i32.store (i32.const 68) (i32.const 4096))
        (if (call $write (i32.const 1) (i32.const 64) (i32.const 1) (i32.const 72)) (then unreachable))";
    let guest = Guest::repeating(2000, write).with(r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))"#);
    let run = Folder::new().plugin(&guest.build(), "").generate();
    assert_eq!(
        run.expect(0, &["limits.logBytes"])
            .stderr
            .matches("xxxx")
            .count()
            * 4,
        64 << 10
    );
}
