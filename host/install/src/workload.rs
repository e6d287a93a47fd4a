//! The servers, and the way to them.

use capiwasm_plugins::PluginConfig;
use capiwasm_project::{CONFIG_FILE, Config};
use serde_json::{Value, json};

use crate::files::{ADMISSION_CONFIG_FILE, CLIENT_CA_FILE, REGISTRY_CA_FILE};
use crate::loading::{Loading, mib};
use crate::{Install, SERVICE_PORT};

const HOOKS_PORT: u16 = 9443;
const HEALTH_PORT: u16 = 9440;

/// Each volume is mounted under its own name, in this working directory.
const HOME: &str = "/capiwasm";

/// Set, since the default follows the node's cores and the memory limit must not.
const WORKERS: usize = 4;

/// The server itself, every connection that it allows, and a full `--buffer-memory`.
const SHARED_MEMORY_MIB: usize = 512;

/// What a worker needs beside its plugin's memory: the largest request parsed, and copied for the plugin.
const REQUEST_COPIES_MIB: usize = 64;

/// What a worker needs to check patches and write the response, once the plugin's memory is free.
const RESPONSE_MIB: usize = 128;

const NON_ROOT: u32 = 65532;

/// Writes of Clusters keep a worker while those of classes and of templates take all that they may.
const REVIEW_WORKERS: usize = 8;

/// What the review of a class holds for 1,000 Clusters of twenty pools, with room to spare.
const REVIEW_MIB: usize = 256;

/// Longer than the readiness probe can take to notice a change.
const PROBE_DELAY_SECONDS: usize = 40;

/// Kubernetes' default for how long a rollout may make no progress.
const PROGRESS_SECONDS: usize = 600;

/// How the Pods of the hooks and those of the admission webhook differ.
pub(crate) struct Workload<'a> {
    command: &'static str,
    config_map: &'a str,
    config_file: &'static str,
    workers: usize,
    /// Whether it reads the API server, as the service account of its own name.
    has_token: bool,
    loading: &'a Loading,
    /// Whether it answers for its other plugins while a large one compiles.
    answers_while_compiling: bool,
    cpu_request: &'static str,
    /// These two are without what loading plugins takes.
    memory_request_mib: usize,
    memory_limit_mib: usize,
}

impl<'a> Workload<'a> {
    /// Its memory is enough for every bound of the server to be reached at once.
    pub fn of_hooks(config_map: &'a str, config: &Config, loading: &'a Loading) -> Self {
        let call_mib = largest_memory_mib(&config.plugins).max(RESPONSE_MIB);
        Self {
            command: "serve",
            config_map,
            config_file: CONFIG_FILE,
            workers: WORKERS,
            has_token: false,
            loading,
            answers_while_compiling: loading.has_large_plugin(),
            // On a busy node a Pod gets only what it asks for, and compiling needs CPU-minutes.
            cpu_request: if loading.has_large_plugin() {
                "500m"
            } else {
                "100m"
            },
            memory_request_mib: 128,
            memory_limit_mib: SHARED_MEMORY_MIB + WORKERS * (REQUEST_COPIES_MIB + call_mib),
        }
    }

    /// It asks for one core to review a class, and one for the writes of Clusters meanwhile.
    pub fn of_admission(config_map: &'a str, config: &Config, loading: &'a Loading) -> Self {
        let policies = config.policies.iter().map(|policy| &policy.entry);
        let plugin_mib = largest_memory_mib(config.plugins.iter().chain(policies));
        Self {
            command: "admit",
            config_map,
            config_file: ADMISSION_CONFIG_FILE,
            workers: REVIEW_WORKERS,
            has_token: true,
            loading,
            answers_while_compiling: false,
            cpu_request: "2",
            memory_request_mib: 256,
            // A reload loads every plugin again, beside those that are serving.
            memory_limit_mib: SHARED_MEMORY_MIB
                + REVIEW_WORKERS * (REVIEW_MIB + plugin_mib)
                + loading.loaded_mib(),
        }
    }

    /// The request covers the compiler, since a node without room for it would kill the Pod at each
    /// start. There is no CPU limit: throttling one plugin's loop would stall every other.
    fn resources(&self) -> Value {
        let loading = self.loading;
        let limit = self.memory_limit_mib + loading.loaded_mib() + loading.headroom_mib();
        let request = self.memory_request_mib + loading.loaded_mib() + loading.compiler_mib();
        let mut resources = json!({
            "requests": {"cpu": self.cpu_request, "memory": format!("{}Mi", request.min(limit))},
            "limits": {"memory": format!("{limit}Mi")},
        });
        if loading.has_large_plugin() {
            resources["requests"]["ephemeral-storage"] =
                format!("{}Mi", loading.cache_mib()).into();
        }
        resources
    }

    /// A Pod that is still compiling goes unready before this time is up, so a rollout never counts
    /// it as available.
    fn min_ready_seconds(&self) -> usize {
        self.loading.compile_seconds() + PROBE_DELAY_SECONDS
    }

    /// It leaves time for a node that compiles at half the expected speed.
    fn progress_deadline_seconds(&self) -> usize {
        PROGRESS_SECONDS + 2 * self.loading.compile_seconds() + self.min_ready_seconds()
    }
}

impl Install {
    /// The Pods do not restart for a new config: a reload can reject an invalid one, and a new Pod cannot.
    pub(crate) fn deployment(&self, workload: &Workload) -> Value {
        let volumes = self.volumes(workload.config_map);
        let mut pod = json!({
            "automountServiceAccountToken": workload.has_token,
            "enableServiceLinks": false,
            // The delay before the drain, and then Cluster API's longest timeout.
            "terminationGracePeriodSeconds": 40,
            "nodeSelector": {"kubernetes.io/os": "linux"},
            // As Cluster API's own controllers, which may run where there are no workers.
            "tolerations": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}],
            "topologySpreadConstraints": [
                self.spread_over("kubernetes.io/hostname"),
                self.spread_over("topology.kubernetes.io/zone"),
            ],
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": NON_ROOT,
                "runAsGroup": NON_ROOT,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [self.container(workload, &volumes)],
            "volumes": volumes,
        });
        if workload.has_token {
            pod["serviceAccountName"] = self.name.as_str().into();
        }
        if let Some(secret) = &self.registry_secret {
            pod["imagePullSecrets"] = json!([{"name": secret}]);
        }
        if self.cache_claim.is_some() {
            // A new volume belongs to root. Changing every file at each mount would open compiled code
            // to the group, and the server would no longer trust it.
            pod["securityContext"]["fsGroup"] = NON_ROOT.into();
            pod["securityContext"]["fsGroupChangePolicy"] = "OnRootMismatch".into();
        }
        let mut spec = json!({
            "replicas": self.replicas,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
            "selector": {"matchLabels": self.labels()},
            "template": {"metadata": {"labels": self.labels()}, "spec": pod},
        });
        if workload.loading.has_large_plugin() {
            spec["progressDeadlineSeconds"] = workload.progress_deadline_seconds().into();
        }
        if workload.answers_while_compiling {
            spec["minReadySeconds"] = workload.min_ready_seconds().into();
        }
        self.with_spec("apps/v1", "Deployment", &self.name, spec)
    }

    /// It is only a preference, so that a management cluster of one node still runs every replica.
    fn spread_over(&self, topology_key: &str) -> Value {
        json!({
            "topologyKey": topology_key,
            "maxSkew": 1,
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": self.labels()},
        })
    }

    pub(crate) fn service(&self) -> Value {
        self.with_spec(
            "v1",
            "Service",
            &self.name,
            json!({
                "selector": self.labels(),
                "ports": [
                    {"name": "https", "port": SERVICE_PORT, "targetPort": "https"},
                    {"name": "metrics", "port": HEALTH_PORT, "targetPort": "metrics"},
                ],
            }),
        )
    }

    pub(crate) fn disruption_budget(&self) -> Value {
        self.with_spec(
            "policy/v1",
            "PodDisruptionBudget",
            &self.name,
            json!({
                "maxUnavailable": 1,
                "unhealthyPodEvictionPolicy": "AlwaysAllow",
                "selector": {"matchLabels": self.labels()},
            }),
        )
    }

    fn container(&self, workload: &Workload, volumes: &[Value]) -> Value {
        let mounts = volumes.iter().filter_map(|volume| volume["name"].as_str()).map(|name| {
            json!({"name": name, "mountPath": format!("{HOME}/{name}"), "readOnly": name != "cache"})
        });
        let mut environment = vec![
            json!({"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}),
            json!({"name": "CAPIWASM_CACHE_DIR", "value": format!("{HOME}/cache")}),
        ];
        if self.registry_secret.is_some() {
            environment.push(json!({"name": "DOCKER_CONFIG", "value": format!("{HOME}/registry")}));
        }
        json!({
            "name": "capiwasm",
            "image": self.image,
            "workingDir": HOME,
            "args": self.arguments(workload),
            "env": environment,
            "ports": [
                {"name": "https", "containerPort": HOOKS_PORT},
                {"name": "metrics", "containerPort": HEALTH_PORT},
            ],
            // `/healthz` answers while plugins compile, so there is no startup probe.
            "livenessProbe": probe("/healthz", 10, 6),
            "readinessProbe": probe("/readyz", 5, 3),
            "resources": workload.resources(),
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": mounts.collect::<Vec<_>>(),
        })
    }

    fn arguments(&self, workload: &Workload) -> Vec<String> {
        let mut arguments = vec![
            workload.command.into(),
            format!("--config=config/{}", workload.config_file),
            "--cert-dir=tls".into(),
            // The brackets are for IPv6, and harmless around IPv4.
            format!("--listen=[$(POD_IP)]:{HOOKS_PORT}"),
            format!("--health-listen=[$(POD_IP)]:{HEALTH_PORT}"),
            format!("--workers={}", workload.workers),
            "--shutdown-delay=5s".into(),
            "--log-format=json".into(),
        ];
        if workload.answers_while_compiling {
            let seconds = workload.loading.compile_seconds();
            arguments.push(format!("--ready-while-compiling={seconds}s"));
        }
        if self.client_ca.is_some() {
            arguments.push(format!("--client-ca=config/{CLIENT_CA_FILE}"));
        }
        if self.registry_ca.is_some() {
            arguments.push(format!("--registry-ca=config/{REGISTRY_CA_FILE}"));
        }
        arguments.extend(
            self.plain_http
                .iter()
                .map(|host| format!("--plain-http={host}")),
        );
        if let Some(time) = self.registry_timeout {
            arguments.push(format!(
                "--registry-timeout={}",
                humantime::format_duration(time)
            ));
        }
        arguments
    }

    fn volumes(&self, config_map: &str) -> Vec<Value> {
        let mut volumes = vec![
            json!({"name": "config", "configMap": {"name": config_map}}),
            json!({"name": "tls", "secret": {"secretName": self.tls_secret()}}),
            match &self.cache_claim {
                Some(claim) => {
                    json!({"name": "cache", "persistentVolumeClaim": {"claimName": claim}})
                }
                None => json!({"name": "cache", "emptyDir": {}}),
            },
        ];
        if let Some(secret) = &self.registry_secret {
            let items = json!([{"key": ".dockerconfigjson", "path": "config.json"}]);
            volumes.push(
                json!({"name": "registry", "secret": {"secretName": secret, "items": items}}),
            );
        }
        volumes
    }
}

fn probe(path: &str, period_seconds: u32, failures: u32) -> Value {
    json!({
        "httpGet": {"path": path, "port": "metrics"},
        "periodSeconds": period_seconds,
        "timeoutSeconds": 5,
        "failureThreshold": failures,
    })
}

fn largest_memory_mib<'a>(plugins: impl IntoIterator<Item = &'a PluginConfig>) -> usize {
    let sizes = plugins.into_iter().map(|plugin| mib(plugin.limits.memory));
    sizes.max().unwrap_or(0)
}
