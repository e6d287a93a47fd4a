//! Draining.

use std::io::Write;

use rustix::process::Signal;

use super::{good_and_stuck, head, until_closed};
use crate::serving::{Server, mark};
use crate::support::request;

#[test]
fn sigterm_goes_unready_then_drains_then_exits_0() {
    let folder = good_and_stuck();
    let server = Server::start(&folder, &["--shutdown-delay=1h"]);
    let body = request(1).to_string();
    let mut in_flight = server.connect_tls();
    write!(in_flight, "{}{{", head("good-generate", "30s", body.len())).unwrap();
    server.wait_for("the call", || {
        (server.metric("capiwasm_buffered_bytes") > 0).then_some(())
    });

    server.signal(Signal::TERM);
    server.wait_for("unreadiness", || {
        (server.health("/readyz").0 == 503).then_some(())
    });
    assert_eq!(server.health("/healthz").0, 200);
    assert_eq!(mark(&server.generate("good")), 1);

    // A second signal ends the delay.
    server.signal(Signal::TERM);
    let discovery = server.url_of("discovery", "1s");
    server.wait_for("new calls to be refused", || {
        server.client.post(&discovery).send().err()
    });
    in_flight.write_all(&body.as_bytes()[1..]).unwrap();
    assert!(until_closed(in_flight).contains("Success"));
    server.stop();
}
