//! The admission webhook: a second server, what it may read, and its registration.
//!
//! It has Pods of its own, so that those of the hooks keep having no token, and so that a large
//! review cannot starve them.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_admission::{made_resource, match_conditions};
use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_project::{AdmissionConfig, AdmissionMode, Config};
use capiwasm_server::Webhook;
use serde_json::{Value, json};

use crate::files::Files;
use crate::workload::Workload;
use crate::{Install, SERVICE_PORT};

const SUFFIX: &str = "-admit";

/// The CA's common name has three more characters of its 64.
const MAX_NAME_LENGTH: usize = 61;

const CLUSTER_API_GROUP: &str = "cluster.x-k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

/// The controller puts it on each copy of a template that it makes, and on the Cluster.
const OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";

impl Install {
    /// The objects, in the order in which to apply them.
    pub(crate) fn admission(
        &self,
        config: &Config,
        admission: &AdmissionConfig,
        files: &Files,
    ) -> Result<Vec<Value>, Error> {
        self.check_admission(admission)?;
        let admit = Self {
            name: format!("{}{SUFFIX}", self.name),
            // By default the API server has no client certificate for webhooks.
            client_ca: None,
            ..self.clone()
        };
        let mut objects = Vec::from(admit.certificates());
        objects.extend([
            admit.object("v1", "ServiceAccount", &admit.name),
            admit.role(admission),
            admit.role_binding(),
            admit.deployment(&Workload::of_admission(
                &self.name,
                config,
                &files.admission_loading,
            )),
            admit.service(),
            admit.disruption_budget(),
            admit.webhook_configuration(admission),
        ]);
        Ok(objects)
    }

    fn check_admission(&self, admission: &AdmissionConfig) -> Result<(), Error> {
        let longest = MAX_NAME_LENGTH - SUFFIX.len();
        let problem = if self.name.len() > longest {
            Diagnostic::error(format!(
                "with `admission`, --name may have {longest} characters"
            ))
        } else if admission.templates.is_empty() {
            Diagnostic::error("`admission` needs to know the kinds of the classes' templates")
                .help("list the classes' files under `inputs`, or their resources under `admission.templates`")
        } else {
            return Ok(());
        };
        Err(Error::unreadable(problem))
    }

    fn cluster_wide(&self, api_version: &str, kind: &str) -> Value {
        json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": self.name, "labels": self.labels()},
        })
    }

    fn role(&self, admission: &AdmissionConfig) -> Value {
        let mut rules = vec![
            json!({"apiGroups": [CLUSTER_API_GROUP], "resources": ["clusters"], "verbs": ["list"]}),
            json!({"apiGroups": [CLUSTER_API_GROUP], "resources": ["clusterclasses"], "verbs": ["get", "list"]}),
        ];
        for (group, resources) in templates_by_group(admission) {
            rules.push(json!({"apiGroups": [group], "resources": resources, "verbs": ["get"]}));
        }
        let mut crds = BTreeSet::new();
        for template in &admission.templates {
            crds.insert(template.to_string());
            crds.extend(made_resource(template));
        }
        rules.push(json!({
            "apiGroups": ["apiextensions.k8s.io"],
            "resources": ["customresourcedefinitions"],
            "resourceNames": crds,
            "verbs": ["get"],
        }));
        let mut role = self.cluster_wide(&format!("{RBAC}/v1"), "ClusterRole");
        role["rules"] = rules.into();
        role
    }

    fn role_binding(&self) -> Value {
        let mut binding = self.cluster_wide(&format!("{RBAC}/v1"), "ClusterRoleBinding");
        binding["roleRef"] = json!({"apiGroup": RBAC, "kind": "ClusterRole", "name": self.name});
        binding["subjects"] =
            json!([{"kind": "ServiceAccount", "name": self.name, "namespace": self.namespace}]);
        binding
    }

    fn webhook_configuration(&self, admission: &AdmissionConfig) -> Value {
        let mut configuration = self.cluster_wide(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
        );
        let certificate = format!("{}/{}", self.namespace, self.tls_secret());
        configuration["metadata"]["annotations"] =
            json!({"cert-manager.io/inject-ca-from": certificate});
        let webhooks = Webhook::ALL.map(|webhook| self.webhook(webhook, admission));
        configuration["webhooks"] = webhooks.into();
        configuration
    }

    fn webhook(&self, webhook: Webhook, admission: &AdmissionConfig) -> Value {
        let path = format!("/{}", webhook.name());
        let failure_policy = match admission.mode {
            AdmissionMode::Warn => "Ignore",
            AdmissionMode::Enforce => "Fail",
        };
        // The API server allows 30, and other webhooks need some of the request's time too.
        let timeout = if webhook == Webhook::Clusters { 10 } else { 25 };
        let mut entry = json!({
            "name": format!("{}.admit.capiwasm", webhook.name()),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "matchPolicy": "Equivalent",
            "failurePolicy": failure_policy,
            "timeoutSeconds": timeout,
            "clientConfig": {
                "service": {"name": self.name, "namespace": self.namespace, "port": SERVICE_PORT, "path": path},
            },
            "rules": rules(webhook, admission),
            "matchConditions": match_conditions(webhook, admission),
        });
        if webhook == Webhook::Templates {
            entry["objectSelector"] =
                json!({"matchExpressions": [{"key": OWNED_LABEL, "operator": "DoesNotExist"}]});
        }
        entry
    }
}

/// No rule names a subresource, so a write of a status never arrives.
fn rules(webhook: Webhook, admission: &AdmissionConfig) -> Vec<Value> {
    if webhook != Webhook::Templates {
        let resources = json!([webhook.name()]);
        return vec![rule(webhook, CLUSTER_API_GROUP, "v1beta2", resources)];
    }
    let groups = templates_by_group(admission).into_iter();
    groups
        .map(|(group, resources)| rule(webhook, group, "*", json!(resources)))
        .collect()
}

fn rule(webhook: Webhook, group: &str, version: &str, resources: Value) -> Value {
    // Cluster API's own webhook refuses to delete a class that is in use.
    let operations: &[&str] = match webhook {
        Webhook::Classes => &["CREATE", "UPDATE"],
        Webhook::Clusters | Webhook::Templates => &["CREATE", "UPDATE", "DELETE"],
    };
    json!({
        "apiGroups": [group],
        "apiVersions": [version],
        "operations": operations,
        "resources": resources,
        "scope": "Namespaced",
    })
}

fn templates_by_group(admission: &AdmissionConfig) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut groups: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let names = admission.templates.iter();
    for (resource, group) in names.filter_map(|name| name.split_once('.')) {
        groups.entry(group).or_default().insert(resource);
    }
    groups
}
