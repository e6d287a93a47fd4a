version: 2
updates:
  # The sandbox is as safe as wasmtime is, so its releases are proposed the day that they appear. These crates share one version.
  - package-ecosystem: cargo
    directory: /
    schedule: {interval: daily}
    allow:
      - dependency-name: "wasmtime*"
      - dependency-name: wasi-preview1-component-adapter-provider
    groups:
      wasmtime:
        patterns: ["*"]
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
    groups:
      actions:
        patterns: ["*"]
