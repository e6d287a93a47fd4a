# yaml-language-server: $schema=../../schemas/profile.json
version: 1
provider: acme
versions: ">=1.4.0 <1.5.0"
kinds:
  - kind: AcmeCluster
    group: infrastructure.example.com
    apiVersions: [v1]
    edit: refused
    defaults:
      - {path: loadBalancer.port, value: 6443}
    changes:
      - {paths: [region], effect: refused, why: a network cannot move}
      - {paths: [sshKey], effect: ignored, why: only machines that are made later get it}
      - {paths: [tags], effect: inPlace}
