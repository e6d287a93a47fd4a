# Objects on both sides of each rule of the webhooks, and of each oddity of the conversion. The API server decides.
# `spec` has the fields of a control plane, of which the bootstrap kinds take kubeadmConfigSpec. With `live`, it is an update.
- name: two files with one path
  kinds: &all [KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane, KubeadmControlPlaneTemplate]
  version: v1beta2
  spec: {kubeadmConfigSpec: {files: [{path: /a}, {path: /a, append: true}]}}
- name: two files with one path
  kinds: *all
  version: v1beta1
  spec: {kubeadmConfigSpec: {files: [{path: /a}, {path: /a}]}}
- name: two files
  kinds: &bootstrap [KubeadmConfigTemplate]
  version: v1beta2
  spec: {kubeadmConfigSpec: {files: [{path: /a, content: a}, {path: /b, contentFrom: {secret: {name: a, key: b}}}]}}
- name: content and contentFrom
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {files: [{path: /a, content: a, contentFrom: {secret: {name: a, key: b}}}]}}
- name: a Secret without a key
  kinds: *bootstrap
  version: v1beta1
  spec: {kubeadmConfigSpec: {files: [{path: /a, contentFrom: {secret: {name: a}}}]}}
- name: passwd and passwdFrom
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {users: [{name: a, passwd: a, passwdFrom: {secret: {name: a, key: b}}}]}}
- name: passwd or passwdFrom
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {users: [{name: a, passwd: a}, {name: b, passwdFrom: {secret: {name: a, key: b}}}]}}
- name: ignition without its format
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {ignition: {containerLinuxConfig: {strict: false}}}}
- name: empty ignition without its format
  kinds: *bootstrap
  version: v1beta1
  spec: {kubeadmConfigSpec: {ignition: {containerLinuxConfig: {strict: false}}}}
- name: what Ignition takes
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, users: [{name: a, inactive: false}], files: [{path: /a, encoding: base64}], diskSetup: {partitions: [{device: a, layout: true, tableType: gpt}]}}}
- name: Ignition with boot commands
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, bootCommands: [a]}}
- name: Ignition with no boot commands
  kinds: *bootstrap
  version: v1beta1
  spec: {kubeadmConfigSpec: {format: ignition, bootCommands: []}}
- name: Ignition with an inactive user
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, users: [{name: a, inactive: true}]}}
- name: Ignition with gzip
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, files: [{path: /a, encoding: gzip}]}}
- name: Ignition with gzip and base64
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, files: [{path: /a, encoding: gzip+base64}]}}
- name: Ignition with mbr
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, diskSetup: {partitions: [{device: a, layout: true, tableType: mbr}]}}}
- name: Ignition with replaceFS
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, diskSetup: {filesystems: [{device: a, filesystem: a, replaceFS: a}]}}}
- name: Ignition with a partition
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {format: ignition, diskSetup: {filesystems: [{device: a, filesystem: a, partition: a}]}}}
- name: a disk that is 100 percent full
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {diskSetup: {partitions: [{device: a, diskLayout: [{percentage: 60}, {percentage: 40}]}]}}}
- name: a disk that is 101 percent full
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {diskSetup: {partitions: [{device: a, diskLayout: [{percentage: 60}, {percentage: 41}]}]}}}
- name: two layouts
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {diskSetup: {partitions: [{device: a, layout: false, diskLayout: [{percentage: 60}]}]}}}
- name: two layouts
  kinds: *bootstrap
  version: v1beta1
  spec: {kubeadmConfigSpec: {diskSetup: {partitions: [{device: a, layout: false, diskLayout: [{percentage: 60}]}]}}}
- name: two logins
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {joinConfiguration: {discovery: {file: {kubeConfigPath: /a, kubeConfig: {user: {authProvider: {name: a}, exec: {command: a}}}}}}}}
- name: an argument twice
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: a, value: a}, {name: a, value: b}]}}}}
- name: arguments as a map
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {a: b}}}}}
- name: a malformed token
  kinds: *bootstrap
  version: v1beta2
  spec: {kubeadmConfigSpec: {initConfiguration: {bootstrapTokens: [{token: abcdef.0123}]}}}
- name: a malformed duration
  kinds: *bootstrap
  version: v1beta1
  spec: {kubeadmConfigSpec: {joinConfiguration: {discovery: {timeout: 1d}}}}
- name: a time without a zone
  kinds: &template [KubeadmControlPlaneTemplate]
  version: v1beta2
  spec: {rollout: {after: "2030-01-31T12:00:00"}}
- name: one timeout
  kinds: *all
  version: v1beta2
  spec: {kubeadmConfigSpec: {initConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 0}}}}
- name: equal timeouts
  kinds: &both [KubeadmControlPlane, KubeadmControlPlaneTemplate]
  version: v1beta2
  spec: {kubeadmConfigSpec: {initConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 9}}, joinConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 9}}}}
- name: a DNS tag that is no version
  kinds: *all
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: latest}}}}
- name: a DNS tag with a plus
  kinds: *template
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: v1.12.0+a}}}}
- name: an etcd tag with a plus
  kinds: *both
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {local: {imageTag: v3.6.0+a}}}}}
- name: local and external etcd
  kinds: *both
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {local: {dataDir: /a}, external: {endpoints: [a], caFile: a, certFile: a, keyFile: a}}}}}
- name: empty local and external etcd
  kinds: *both
  version: v1beta1
  spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {local: {}, external: {endpoints: [a], caFile: a, certFile: a, keyFile: a}}}}}
- name: 0 replicas
  kinds: &object [KubeadmControlPlane]
  version: v1beta2
  spec: {replicas: 0}
- name: 2 replicas
  kinds: *object
  version: v1beta2
  spec: {replicas: 2}
- name: 3 replicas
  kinds: *object
  version: v1beta2
  spec: {replicas: 3}
- name: two replicas with external etcd
  kinds: *object
  version: v1beta2
  spec: {replicas: 2, kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [a], caFile: a, certFile: a, keyFile: a}}}}}
- name: a surge of 2
  kinds: *both
  version: v1beta2
  spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}}}
- name: a surge of 0
  kinds: *both
  version: v1beta2
  spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}}}
- name: a surge in percent
  kinds: *both
  version: v1beta2
  spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 50%}}}}
- name: a surge of 0 with three replicas
  kinds: *object
  version: v1beta2
  spec: {replicas: 3, rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}}}
- name: a strategy without a type
  kinds: *both
  version: v1beta2
  spec: {rollout: {strategy: {rollingUpdate: {maxSurge: 1}}}}
- name: a strategy without a type
  kinds: *both
  version: v1beta1
  spec: {kubeadmConfigSpec: {}, rolloutStrategy: {rollingUpdate: {maxSurge: 1}}}
- name: another strategy
  kinds: *both
  version: v1beta2
  spec: {rollout: {strategy: {type: OnDelete}}}
- name: another strategy
  kinds: *both
  version: v1beta1
  spec: {kubeadmConfigSpec: {}, rolloutStrategy: {type: OnDelete}}
- name: an empty rollout
  kinds: *both
  version: v1beta2
  spec: {rollout: {}}
- name: certificates that outlast their authority
  kinds: *both
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {certificateValidityPeriodDays: 11, caCertificateValidityPeriodDays: 10}}}
- name: certificates that outlast their authority
  kinds: *template
  version: v1beta1
  spec: {kubeadmConfigSpec: {clusterConfiguration: {certificateValidityPeriodDays: 11, caCertificateValidityPeriodDays: 10}}}
- name: certificates that last as long as their authority
  kinds: *object
  version: v1beta2
  spec: {kubeadmConfigSpec: {clusterConfiguration: {certificateValidityPeriodDays: 10, caCertificateValidityPeriodDays: 10}}}
- name: renewal 9 days before the end of 10
  kinds: *both
  version: v1beta2
  spec: {rollout: {before: {certificatesExpiryDays: 9}}, kubeadmConfigSpec: {clusterConfiguration: {certificateValidityPeriodDays: 10}}}
- name: renewal 10 days before the end of 10
  kinds: *both
  version: v1beta2
  spec: {rollout: {before: {certificatesExpiryDays: 10}}, kubeadmConfigSpec: {clusterConfiguration: {certificateValidityPeriodDays: 10}}}
- name: names without a random part
  kinds: *both
  version: v1beta2
  spec: {machineNaming: {template: "{{.random}}"}}
- name: names with capitals
  kinds: *both
  version: v1beta2
  spec: {machineNaming: {template: "A-{{ .random }}"}}
- name: names with an unknown key
  kinds: *both
  version: v1beta2
  spec: {machineNaming: {template: "{{ .machineSet.name }}-{{ .random }}"}}
- name: names of the control plane
  kinds: *both
  version: v1beta2
  spec: {machineNaming: {template: "{{ .kubeadmControlPlane.name }}-{{ .random }}"}}
- name: a reserved taint
  kinds: *both
  version: v1beta2
  spec: {machineTemplate: {spec: {taints: [{key: node.kubernetes.io/a, effect: NoSchedule, propagation: Always}]}}}
- name: the control plane's taint
  kinds: *both
  version: v1beta2
  spec: {machineTemplate: {spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule, propagation: Always}]}}}
- name: a malformed label
  kinds: *both
  version: v1beta2
  spec: {machineTemplate: {metadata: {labels: {a: not valid}}}}
- name: a reference without a name
  kinds: *object
  version: v1beta1
  spec: {machineTemplate: {infrastructureRef: {name: null}}}
- name: an empty repository
  kinds: *both
  version: v1beta1
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: ""}}}
- name: empty lists and maps
  kinds: *template
  version: v1beta1
  spec: {kubeadmConfigSpec: {files: [], clusterConfiguration: {apiServer: {extraArgs: {}}, scheduler: {extraEnvs: []}, controllerManager: {extraVolumes: []}}, joinConfiguration: {nodeRegistration: {taints: []}}}}
- name: only fields that v1beta2 lacks
  kinds: *template
  version: v1beta1
  spec: {kubeadmConfigSpec: {useExperimentalRetryJoin: true, clusterConfiguration: {clusterName: a, networking: {dnsDomain: a}}}}
- name: volumes with one host path
  kinds: *template
  version: v1beta1
  spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraVolumes: [{name: a, hostPath: /a, mountPath: /a}, {name: b, hostPath: /a, mountPath: /b, readOnly: true}]}}}}
- name: certificatesDir set
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a, certificatesDir: /a}}}
- name: controlPlaneEndpoint set
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a, controlPlaneEndpoint: a}}}
- name: caCertificateValidityPeriodDays set
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a, caCertificateValidityPeriodDays: 10}}}
- name: certificateValidityPeriodDays set
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a, certificateValidityPeriodDays: 10}}}
- name: a field changed
  kinds: *both
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: b}}}
- name: etcd made external
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [a], caFile: a, certFile: a, keyFile: a}}}}}
- name: clusterConfiguration removed
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1, clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: initConfiguration removed
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1, initConfiguration: {skipPhases: [a]}}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: joinConfiguration removed
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1, joinConfiguration: {skipPhases: [a]}}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: clusterConfiguration emptied
  kinds: *object
  version: v1beta1
  live: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: a}}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {}}}}
- name: kubeadmConfigSpec removed
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1}}
  spec: {replicas: 1}
- name: a section added
  kinds: *object
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1}}
  spec: {kubeadmConfigSpec: {verbosity: 1, initConfiguration: {skipPhases: [a]}}}
- name: earlier defaults spelled out
  kinds: *template
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1}}
  spec: {kubeadmConfigSpec: {verbosity: 1, format: cloud-config, joinConfiguration: {nodeRegistration: {imagePullPolicy: IfNotPresent}}}}
- name: the default strategy left out
  kinds: *template
  version: v1beta2
  live: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}, kubeadmConfigSpec: {verbosity: 1}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: the default strategy spelled out
  kinds: *template
  version: v1beta2
  live: {kubeadmConfigSpec: {verbosity: 1}}
  spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}, kubeadmConfigSpec: {verbosity: 1}}
- name: an empty list added
  kinds: *template
  version: v1beta2
  live: {kubeadmConfigSpec: {ntp: {enabled: true}}}
  spec: {kubeadmConfigSpec: {ntp: {enabled: true, servers: []}}}
- name: an empty list added
  kinds: *template
  version: v1beta1
  live: {kubeadmConfigSpec: {ntp: {enabled: true}}}
  spec: {kubeadmConfigSpec: {ntp: {enabled: true, servers: []}}}
- name: rewritten in v1beta2
  kinds: *both
  liveVersion: v1beta1
  version: v1beta2
  live: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {}, apiServer: {extraArgs: {v: "2"}}}, files: []}}
  spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: [{name: v, value: "2"}]}}}}
- name: rewritten in v1beta1, whose CRD adds a strategy
  kinds: *both
  liveVersion: v1beta2
  version: v1beta1
  live: {kubeadmConfigSpec: {verbosity: 1}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: rewritten in v1beta1, with a strategy before
  kinds: *template
  liveVersion: v1beta2
  version: v1beta1
  live: {kubeadmConfigSpec: {verbosity: 1}, rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}}
  spec: {kubeadmConfigSpec: {verbosity: 1}}
- name: a required list that the defaulting webhook loses
  kinds: *object
  version: v1beta1
  spec: {kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [], caFile: a, certFile: a, keyFile: a}}}}}
- name: an empty required list
  kinds: *object
  version: v1beta1
  spec: {replicas: 1, kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [], caFile: a, certFile: a, keyFile: a}}}}}
