version: 1
plugins:
  - {name: old, source: 0.2.0.wasm}
