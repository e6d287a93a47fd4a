# promtool test rules deploy/admission-alerts_test.yaml
rule_files: [admission-alerts.yaml]
tests:
  - name: a healthy install with a restart, a slow class and one denial raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="capiwasm-admit", instance="a"}', values: 1x120}
      - {series: 'up{job="capiwasm-admit", instance="b"}', values: 1x50 0x10 1x60}
      - {series: 'capiwasm_admission_failures_total{job="capiwasm-admit", webhook="clusters", cause="read"}', values: 0x120}
      - {series: 'capiwasm_admission_decisions_total{job="capiwasm-admit", webhook="clusters", decision="denied"}', values: 0x50 1x70}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusters", le="0.2"}', values: 0+1x120}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusters", le="+Inf"}', values: 0+1x120}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusterclasses", le="0.2"}', values: 0x120}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusterclasses", le="+Inf"}', values: 0+1x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="capiwasm-admit", instance="a"}', values: 0x120}
      - {series: 'capiwasm_admission_failures_total{job="capiwasm-admit", webhook="clusters", cause="read"}', values: 0x115 1x5}
      - {series: 'capiwasm_admission_late_clusters_total{job="capiwasm-admit"}', values: 0x100 7x20}
      - {series: 'capiwasm_admission_decisions_total{job="capiwasm-admit", webhook="clusters", decision="denied"}', values: 0+1x120}
      - {series: 'capiwasm_admission_violations_total{job="capiwasm-admit", policy="budget", result="overridden"}', values: 0x115 1x5}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusters", le="0.2"}', values: 0+1x120}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusters", le="0.5"}', values: 0+2x120}
      - {series: 'capiwasm_admission_duration_seconds_bucket{job="capiwasm-admit", webhook="clusters", le="+Inf"}', values: 0+2x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="CapiwasmAdmissionDown"}', value: 1}
          - {labels: '{alertname="CapiwasmAdmissionFailing"}', value: 1}
          - {labels: '{alertname="CapiwasmAdmissionLate"}', value: 1}
          - {labels: '{alertname="CapiwasmAdmissionSlow"}', value: 1}
          - {labels: '{alertname="CapiwasmAdmissionDenying"}', value: 1}
          - {labels: '{alertname="CapiwasmPolicyOverridden"}', value: 1}
