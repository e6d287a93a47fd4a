# Edits of examples/policies. Each replaces the first occurrence of a text.
- {file: fleet/shop.yaml, from: "replicas: 40", to: "replicas: 41"}
- {file: fleet/shop.yaml, from: m7i.2xlarge, to: c7g.2xlarge}
- {file: fleet/shop.yaml, from: m7i.2xlarge, to: t3.micro}
- {file: fleet/staging.yaml, from: c7i.large, to: xm7.large}
- {file: fleet/class.yaml, from: "variable: workerSize", to: "template: m6i.large"}
- {file: fleet/templates.yaml, from: sysctl --system, to: sysctl -p}
- {file: fleet/shop.yaml, from: v1.33.1, to: v1.34.0}
- {file: fleet/staging.yaml, from: v1.33.1, to: v1.34.0}
- {file: fleet/shop.yaml, from: "replicas: 3", to: "replicas: 1"}
- {file: fleet/shop.yaml, from: "replicas: 3", to: "replicas: 5"}
- {file: fleet/shop.yaml, from: "    controlPlane:\n      replicas: 3\n", to: ""}
- {file: fleet/shop.yaml, from: "replicas: 8", to: "replicas: 0"}
- {file: fleet/shop.yaml, from: "name: batch", to: "name: spare"}
- {file: fleet/staging.yaml, from: "name: batch", to: "name: spare"}
- {file: fleet/staging.yaml, from: "name: staging\n  labels:\n    tier: staging", to: "name: staging\n  labels:\n    tier: production"}
- file: fleet/staging.yaml
  from: "staging\n  labels:\n    tier: staging\nspec:\n  topology:\n    classRef:\n      name: standard\n    version: v1.33.1"
  to: "trial\nspec:\n  topology:\n    classRef:\n      name: standard\n    version: v1.31.9"
