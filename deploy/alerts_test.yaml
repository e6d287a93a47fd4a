# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy install that gains a plugin, is upgraded and has one bad minute raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="capiwasm", instance="a"}', values: 1x120}
      - {series: 'up{job="capiwasm", instance="b"}', values: 1x50 0x10 1x60}
      - {series: 'capiwasm_patch_digest_info{job="capiwasm", instance="a", plugin="old", digest="1"}', values: 1x120}
      - {series: 'capiwasm_patch_digest_info{job="capiwasm", instance="b", plugin="old", digest="1"}', values: 1x120}
      - {series: 'capiwasm_patch_digest_info{job="capiwasm", instance="a", plugin="new", digest="2"}', values: _x60 1x60}
      - {series: 'capiwasm_plugin_info{job="capiwasm", instance="a", plugin="old", digest="3"}', values: 1x120}
      - {series: 'capiwasm_plugin_info{job="capiwasm", instance="b", plugin="old", digest="4"}', values: _x60 1x60}
      - {series: 'capiwasm_plugin_loaded{job="capiwasm", plugin="old"}', values: 1x120}
      - {series: 'capiwasm_plugin_compiling{job="capiwasm", plugin="new"}', values: _x55 1x5 0x60}
      - {series: 'capiwasm_last_reload_successful{job="capiwasm", subject="config"}', values: 1x50 0 1x69}
      - {series: 'capiwasm_call_failures_total{job="capiwasm", plugin="old", cause="timeout"}', values: 0x50 3x70}
      - {series: 'capiwasm_call_fuel_ratio_count{job="capiwasm", plugin="old"}', values: 0+5x120}
      - {series: 'capiwasm_call_fuel_ratio_bucket{job="capiwasm", plugin="old", le="0.8"}', values: 0+5x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="capiwasm", instance="a"}', values: 0x120}
      - {series: 'capiwasm_patch_digest_info{job="capiwasm", instance="a", plugin="p", digest="1"}', values: 1x120}
      - {series: 'capiwasm_patch_digest_info{job="capiwasm", instance="b", plugin="p", digest="2"}', values: _x110 1x10}
      - {series: 'capiwasm_plugin_loaded{job="capiwasm", plugin="q"}', values: 0x120}
      - {series: 'capiwasm_plugin_compiling{job="capiwasm", plugin="r"}', values: 1x120}
      - {series: 'capiwasm_last_reload_successful{job="capiwasm", subject="config"}', values: 0x120}
      - {series: 'capiwasm_call_failures_total{job="capiwasm", plugin="p", cause="trap"}', values: 0+1x120}
      - {series: 'capiwasm_call_failures_total{job="capiwasm", plugin="p", cause="refused"}', values: 0+1x120}
      - {series: 'capiwasm_call_duration_seconds_bucket{job="capiwasm", plugin="p", le="0.2"}', values: 0+9x120}
      - {series: 'capiwasm_call_duration_seconds_bucket{job="capiwasm", plugin="p", le="0.5"}', values: 0+10x120}
      - {series: 'capiwasm_call_duration_seconds_bucket{job="capiwasm", plugin="p", le="+Inf"}', values: 0+10x120}
      - {series: 'capiwasm_call_memory_ratio_count{job="capiwasm", plugin="p"}', values: 0+5x120}
      - {series: 'capiwasm_call_memory_ratio_bucket{job="capiwasm", plugin="p", le="0.8"}', values: 0+4x120}
      - {series: 'capiwasm_tls_handshake_failures_total{job="capiwasm"}', values: 0+1x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="CapiwasmDown"}', value: 1}
          - {labels: '{alertname="CapiwasmPluginNotLoaded"}', value: 1}
          - {labels: '{alertname="CapiwasmPluginStillCompiling"}', value: 1}
          - {labels: '{alertname="CapiwasmPluginChanged"}', value: 1}
          - {labels: '{alertname="CapiwasmReplicasDisagree"}', value: 1}
          - {labels: '{alertname="CapiwasmReloadRejected"}', value: 1}
          - {labels: '{alertname="CapiwasmCallsFailing"}', value: 1}
          - {labels: '{alertname="CapiwasmClustersRefused"}', value: 1}
          - {labels: '{alertname="CapiwasmSlow"}', value: 1}
          - {labels: '{alertname="CapiwasmNearLimit"}', value: 1}
          - {labels: '{alertname="CapiwasmHandshakesFailing"}', value: 1}
