//! Reviews one write to a management cluster, as an admission webhook.
//!
//! The review is a diff from the stored objects to the same with the written one replaced, and then
//! the policies. `exempt` lets a write through unread, `read` gets what it bears on, `scene` makes
//! the two sides, `review` compares them until the deadline, and `answer` words the result.

mod answer;
mod crds;
mod exempt;
mod extensions;
mod read;
mod review;
mod scene;
mod summary;
mod template;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use capiwasm_live::Reader;
use capiwasm_manifest::Error;
use capiwasm_policy::Policies;
use capiwasm_project::{AdmissionConfig, Session};
use capiwasm_protocol::Extension;
use capiwasm_server::{Decision, Reviewer, Unreviewed};
use capiwasm_topology::Environment;

use answer::Answer;
pub use exempt::{Condition, match_conditions};
use read::Source;
use scene::Scene;
pub use template::{made_resource, template_resources};
use write::Write;

/// The webhook under one config.
pub struct Admission {
    config: AdmissionConfig,
    environment: Environment,
    policies: Arc<Policies>,
    source: Source,
}

/// Why a write was not reviewed.
struct Failure {
    cause: Unreviewed,
    /// For the writer, who may not be allowed to read what the detail names.
    summary: String,
    /// For the log.
    detail: String,
}

impl Admission {
    /// Loads the session's policies. It waits a moment for the CRDs, and succeeds without them.
    pub fn new(session: &Session, reader: Arc<Reader>) -> Result<Self, Error> {
        let config = session.config.admission.clone().unwrap_or_default();
        let readable: BTreeSet<_> = config
            .templates
            .iter()
            .map(|name| name.to_string())
            .collect();
        let policies = session.policies()?;
        Ok(Self {
            config,
            environment: session.environment.clone(),
            policies,
            source: Source::new(reader, readable),
        })
    }

    fn scene(&self, write: &Write, deadline: Instant) -> Result<Scene, Failure> {
        let stored = self.source.read(write, deadline)?;
        let mut environment = self.environment.clone();
        environment.crds = stored.crds.clone();
        for class in stored.classes.iter().chain(write.classes()) {
            extensions::prepare(&mut environment.extensions, class)?;
        }
        Ok(Scene::new(write, stored, &environment))
    }
}

impl Reviewer for Admission {
    fn plugins(&self) -> Arc<dyn Extension> {
        let plugins = self.environment.extensions.plugins.clone();
        plugins.expect("a session has its plugins")
    }

    fn policies(&self) -> Vec<String> {
        self.policies
            .iter()
            .map(|policy| policy.name.clone())
            .collect()
    }

    fn review(&self, request: &[u8], deadline: Instant, reply: &mut dyn FnMut(Decision)) {
        let Some(write) = Write::parse(request) else {
            return;
        };
        let answer = Answer::to(&write, self.config.mode);
        if exempt::is_exempt(&write, &self.config) {
            return reply(answer.let_through());
        }
        match self.scene(&write, deadline) {
            Ok(scene) => review::run(&scene, &self.policies, deadline, |found| {
                reply(match found {
                    Ok(found) => answer.reviewed(found),
                    Err(failure) => answer.unreviewed(&failure),
                });
            }),
            Err(failure) => reply(answer.unreviewed(&failure)),
        }
    }

    fn give_up(&self, request: &[u8], cause: Unreviewed) -> Option<Decision> {
        let write = Write::parse(request)?;
        let answer = Answer::to(&write, self.config.mode);
        Some(if exempt::is_exempt(&write, &self.config) {
            answer.let_through()
        } else {
            answer.unreviewed(&Failure::of(cause))
        })
    }
}

impl Failure {
    /// One of which there is no more to say than its cause.
    fn of(cause: Unreviewed) -> Self {
        let summary = match cause {
            Unreviewed::Timeout | Unreviewed::Overloaded => "it is too busy",
            _ => "it has a bug",
        };
        Self {
            cause,
            summary: summary.into(),
            detail: summary.into(),
        }
    }
}
