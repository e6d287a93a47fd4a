# `old` edits the base, and `new` edits the result of that. Each value is a JSON merge patch for:
#   controlPlane  the KubeadmControlPlaneTemplate's spec.template.spec; in `new` the template is also renamed
#   bootstrap     the KubeadmConfigTemplate's spec.template.spec
#   class         the class's spec
#   topology      the Cluster's spec.topology
# `refused` has words of Cluster API's message. Roles under `unknown` may go either way.

arguments reordered:
  new:
    controlPlane:
      kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: [{name: v, value: "2"}, {name: profiling, value: "false"}]}}}
  replaced: [control-plane]

defaults spelled out:
  new:
    controlPlane:
      rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}
      kubeadmConfigSpec:
        clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: true}}
        initConfiguration: {nodeRegistration: {imagePullPolicy: IfNotPresent}}
        joinConfiguration: {nodeRegistration: {imagePullPolicy: IfNotPresent}}
    bootstrap: {format: cloud-config, joinConfiguration: {nodeRegistration: {imagePullPolicy: IfNotPresent}}}

an empty list counts only in a bootstrap template:
  old:
    controlPlane: {kubeadmConfigSpec: {ntp: {enabled: true}}}
    bootstrap: {ntp: {enabled: true}}
  new:
    controlPlane: {kubeadmConfigSpec: {ntp: {servers: []}}}
    bootstrap: {ntp: {servers: []}}
  replaced: [MachineDeployment/md-0, MachineDeployment/md-1]

an empty list of commands:
  new:
    bootstrap: {preKubeadmCommands: []}
  refused: at least 1 items

no taints is not the default taints:
  new:
    controlPlane:
      kubeadmConfigSpec:
        initConfiguration: {nodeRegistration: {taints: []}}
        joinConfiguration: {nodeRegistration: {taints: []}}
  replaced: [control-plane]

discovery, timeouts and remediation:
  new:
    controlPlane:
      remediation: {maxRetry: 3}
      kubeadmConfigSpec:
        initConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 300}}
        joinConfiguration:
          timeouts: {controlPlaneComponentHealthCheckSeconds: 300}
          discovery: {tlsBootstrapToken: abcdef.0123456789abcdef}

init alone, while the first machine is like a joining one:
  new:
    controlPlane: {kubeadmConfigSpec: {initConfiguration: {skipPhases: [addon/kube-proxy]}}}

init alone, while the first machine is unlike a joining one:
  old:
    controlPlane: {kubeadmConfigSpec: {initConfiguration: {skipPhases: [addon/coredns]}}}
  new:
    controlPlane: {kubeadmConfigSpec: {initConfiguration: {skipPhases: [addon/kube-proxy]}}}
  replaced: [control-plane]

join alone:
  new:
    controlPlane: {kubeadmConfigSpec: {joinConfiguration: {skipPhases: [preflight]}}}
  unknown: [control-plane]

a section removed as a whole:
  new:
    controlPlane: {kubeadmConfigSpec: {clusterConfiguration: null}}
  refused: cannot be modified

etcd made external:
  new:
    controlPlane:
      kubeadmConfigSpec:
        clusterConfiguration: {etcd: {external: {endpoints: ["https://etcd.example.com"], caFile: /ca, certFile: /crt, keyFile: /key}}}
  refused: cannot change between external and local etcd

CoreDNS downgraded:
  old:
    controlPlane: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: v1.12.0}}}}
  new:
    controlPlane: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: v1.11.3}}}}
  refused: cannot migrate CoreDNS

two files with one path:
  new:
    bootstrap: {files: [{path: /etc/one, content: "1"}, {path: /etc/one, content: "2"}]}
  refused: must be unique

control plane scaled to two:
  new:
    topology: {controlPlane: {replicas: 2}}
  refused: even number

control plane scaled, labelled and given a health check:
  new:
    topology:
      controlPlane:
        replicas: 3
        metadata: {labels: {team: red}}
        deletion: {nodeDrainTimeoutSeconds: 60}
        healthCheck: {checks: {nodeStartupTimeoutSeconds: 60}}

version decreased:
  new:
    topology: {version: v1.33.0}
  refused: version cannot be decreased

minor version skipped:
  new:
    topology: {version: v1.35.0}
  refused: version cannot be increased

live version dropped from the class:
  new:
    class: {kubernetesVersions: [v1.34.0]}
    topology: {version: v1.34.0}
  refused: is used by Cluster

health check in use dropped from the class:
  old:
    class: {controlPlane: {healthCheck: {checks: {nodeStartupTimeoutSeconds: 60}}}}
    topology: {controlPlane: {healthCheck: {enabled: true}}}
  new:
    class: {controlPlane: {healthCheck: null}}
    topology: {controlPlane: {healthCheck: null}}
  refused: healthCheck cannot be deleted

pool moved to an equal class:
  new:
    topology: {workers: {machineDeployments: [{name: md-0, class: spare, replicas: 2}, {name: md-1, class: worker, replicas: 1}]}}

a value given up for an equal default:
  old:
    topology: {variables: [{name: region, value: north}, {name: size, value: small}]}
  new:
    topology: {variables: [{name: region, value: north}]}

a value given up for another default:
  old:
    topology: {variables: [{name: region, value: north}, {name: size, value: large}]}
  new:
    topology: {variables: [{name: region, value: north}]}
  replaced: [control-plane, MachineDeployment/md-0, MachineDeployment/md-1]
