# Prometheus alert rules for capiwasm. They expect the scrape job to be named capiwasm, with one
# target for each Pod. docs/reference/deployment.md says what to do about each.
groups:
  - name: capiwasm
    rules:
      - alert: CapiwasmDown
        expr: absent(up{job="capiwasm"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is up. Clusters that use it do not reconcile, and Cluster API's manager cannot restart.

      - alert: CapiwasmPluginNotLoaded
        expr: capiwasm_plugin_loaded == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Plugin {{ $labels.plugin }} cannot load, so no Cluster that uses it reconciles.

      - alert: CapiwasmPluginStillCompiling
        expr: capiwasm_plugin_compiling == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plugin {{ $labels.plugin }} has been compiling for a long time, and its calls to this replica fail.

      - alert: CapiwasmPluginChanged
        # A digest that is new under a name that is not. This also sees a change made by a restart.
        expr: |
          count by (job, plugin, digest) (capiwasm_patch_digest_info)
            unless count by (job, plugin, digest) (last_over_time(capiwasm_patch_digest_info[1h] offset 15m))
            and on (job, plugin) last_over_time(capiwasm_patch_digest_info[1h] offset 15m)
        labels: {severity: warning}
        annotations:
          summary: Other code or settings now answer for {{ $labels.plugin }}, and reach every Cluster within ten minutes.

      - alert: CapiwasmReplicasDisagree
        expr: count by (job, plugin) (count by (job, plugin, digest) (capiwasm_patch_digest_info)) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Replicas have different code or settings for {{ $labels.plugin }}. Calls to one of them fail, or patches flip if the ExtensionConfig has no digest.

      - alert: CapiwasmReloadRejected
        expr: capiwasm_last_reload_successful == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.subject }} on disk is not being served. The last good one serves only until this Pod restarts.

      - alert: CapiwasmCallsFailing
        # Cluster API retries a failing Cluster at least every 1000 s, so the window has no gaps.
        expr: sum by (job, plugin, cause) (increase(capiwasm_call_failures_total{cause!~"refused|error"}[20m])) > 0
        for: 25m
        labels: {severity: critical}
        annotations:
          summary: Calls to {{ $labels.plugin }} keep failing with cause {{ $labels.cause }}.

      - alert: CapiwasmClustersRefused
        expr: sum by (job, plugin) (increase(capiwasm_call_failures_total{cause=~"refused|error"}[20m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Plugin {{ $labels.plugin }} has refused some Cluster for an hour. The log names it.

      - alert: CapiwasmSlow
        expr: |
          histogram_quantile(0.99, sum by (job, plugin, le) (rate(capiwasm_call_duration_seconds_bucket[15m]))) > 0.2
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The p99 of {{ $labels.plugin }} is above Cluster API's guideline of 200 ms.

      - alert: CapiwasmNearLimit
        expr: |
          increase(capiwasm_call_fuel_ratio_count[30m])
            > ignoring (le) increase(capiwasm_call_fuel_ratio_bucket{le="0.8"}[30m])
          or
          increase(capiwasm_call_memory_ratio_count[30m])
            > ignoring (le) increase(capiwasm_call_memory_ratio_bucket{le="0.8"}[30m])
        labels: {severity: warning}
        annotations:
          summary: A call to {{ $labels.plugin }} used over 80% of its fuel or memory.

      - alert: CapiwasmHandshakesFailing
        expr: increase(capiwasm_tls_handshake_failures_total[20m]) > 0
        for: 25m
        labels: {severity: warning}
        annotations:
          summary: TLS handshakes keep failing. A certificate has expired, or one side does not trust the other's CA.
