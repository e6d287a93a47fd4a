# Recorded results that were wrong: for each recording, JSON pointers and the values that are right.
0.1.0:
  outputs/diff.json:
    # No rule said that a changed infrastructure cluster is safe. Its provider decides.
    /clusters/1/changes/0/effect: unknown
    /clusters/1/changes/1/effect: unknown
    /clusters/2/changes/1/effect: unknown
    /clusters/2/changes/2/effect: unknown
    /clusters/5/verdict: unknown
    /summary/changed: 0
    /summary/unknown: 2
