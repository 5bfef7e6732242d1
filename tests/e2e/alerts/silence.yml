# For `promtool test rules`.
rule_files: [../../../monitoring/alerts.yml]
evaluation_interval: 1h

tests:
  - name: a file that is old or has gone is stale
    interval: 1h
    input_series:
      - series: pciebandwidth_run_timestamp_seconds{host="fresh", command="check"}
        values: 0+3600x5
      - series: pciebandwidth_run_timestamp_seconds{host="old", command="check"}
        values: 0x5
      - series: pciebandwidth_run_timestamp_seconds{host="gone", command="check"}
        values: 0 stale
      - series: pciebandwidth_run_timestamp_seconds{host="fresh", command="soak"}
        values: 0x5
    alert_rule_test:
      - {eval_time: 2h, alertname: PCIeBandwidthStale}
      - eval_time: 4h
        alertname: PCIeBandwidthStale
        exp_alerts:
          - exp_labels: {host: old, command: check, severity: warning}
            exp_annotations: {summary: old has had no check for over three hours}
          - exp_labels: {host: gone, command: check, severity: warning}
            exp_annotations: {summary: gone has had no check for over three hours}

  - name: a GPU that is always busy has not passed, unlike one that was idle once or is new
    interval: 1d
    input_series:
      - series: pciebandwidth_gpu_verdict{host="a", command="check", gpu="0", verdict="pass"}
        values: 0x7
      - series: pciebandwidth_gpu_verdict{host="a", command="check", gpu="1", verdict="pass"}
        values: 0 0 0 1 0 0 0 0
      - series: pciebandwidth_gpu_verdict{host="new", command="check", gpu="0", verdict="pass"}
        values: _x6 0 0
    alert_rule_test:
      - eval_time: 7d
        alertname: PCIeBandwidthNoPass
        exp_alerts:
          - exp_labels: {host: a, command: check, gpu: "0", verdict: pass, severity: info}
            exp_annotations: {summary: GPU 0 of a has not passed a check for a week}
