# Lists of which a recording has only some items: for each recording, the keys of those lists.
0.1.0:
  outputs/diff-unchanged.json: [findings]
  outputs/diff.json: [changes, findings]
  outputs/render-explain.json: [calls, diagnostics, effects, fields, objects]
  outputs/test-failed.json: [items]
  outputs/test.json: [items]
