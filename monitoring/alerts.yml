groups:
  - name: pciebandwidth
    rules:
      # A later run that left a busy GPU alone, or was cut short, does not clear a failure.
      - record: pciebandwidth:standing_failure
        expr: |
          pciebandwidth_finding{severity="fail"}
          or
          pciebandwidth:standing_failure and on (instance, host, command) (
            pciebandwidth_finding{code="gpu-busy"} or pciebandwidth_run_complete == 0
          )

      - alert: PCIeBandwidthFailed
        expr: pciebandwidth:standing_failure
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.host }} failed {{ $labels.command }}: {{ $labels.code }}
            {{- with $labels.gpus }}, GPU {{ . }}{{ end }}
            {{- with $labels.device }}, at {{ . }}{{ end }}

      - alert: PCIeBandwidthWarning
        expr: pciebandwidth_finding{severity="warn", code!="gpu-busy"}
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.host }} has a warning from {{ $labels.command }}: {{ $labels.code }}
            {{- with $labels.gpus }}, GPU {{ . }}{{ end }}
            {{- with $labels.device }}, at {{ . }}{{ end }}

      # The range also catches a file that has gone.
      - alert: PCIeBandwidthStale
        expr: |
          time() - max_over_time(pciebandwidth_run_timestamp_seconds{command="check"}[1d]) > 3 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} has had no check for over three hours"

      - alert: PCIeBandwidthNoPass
        expr: |
          max_over_time(pciebandwidth_gpu_verdict{command="check", verdict="pass"}[7d]) == 0
          and pciebandwidth_gpu_verdict offset 7d
          and pciebandwidth_gpu_verdict
        labels:
          severity: info
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.host }} has not passed a check for a week"
