# Prometheus alert rules for `capiwasm admit`, to load beside alerts.yaml. They expect the scrape job
# to be named capiwasm-admit. docs/reference/admission.md says what to do about each.
groups:
  - name: capiwasm-admit
    rules:
      - alert: CapiwasmAdmissionDown
        expr: absent(up{job="capiwasm-admit"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is up. Edits of Clusters, classes and templates are denied in mode enforce, and pass unreviewed in mode warn.

      - alert: CapiwasmAdmissionFailing
        # Writes are rare, so one that was not reviewed is worth knowing of.
        expr: sum by (job, cause) (increase(capiwasm_admission_failures_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A write could not be reviewed, with cause {{ $labels.cause }}.

      - alert: CapiwasmAdmissionLate
        expr: sum by (job) (increase(capiwasm_admission_late_clusters_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A review ran out of time, and counted Clusters as unknown.

      - alert: CapiwasmAdmissionSlow
        expr: |
          histogram_quantile(0.9, sum by (job, le) (rate(capiwasm_admission_duration_seconds_bucket{webhook="clusters"}[1h]))) > 0.2
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the writes of Clusters wait more than 200 ms for their review.

      - alert: CapiwasmAdmissionDenying
        # A person tries once or twice. A GitOps tool goes on, and may not show the answer.
        expr: sum by (job, webhook) (increase(capiwasm_admission_decisions_total{decision="denied"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Writes of {{ $labels.webhook }} have been denied for half an hour. The log names the object and the policy.

      - alert: CapiwasmPolicyOverridden
        expr: sum by (job, policy) (increase(capiwasm_admission_violations_total{result="overridden"}[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: An annotation overrode the policy {{ $labels.policy }}.
