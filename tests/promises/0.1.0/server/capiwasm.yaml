version: 1
plugins:
  - {name: old, source: ../old.wasm}
