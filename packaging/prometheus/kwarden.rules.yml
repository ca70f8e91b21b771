# Alerts on the metrics of report.prometheus_file, as node_exporter's textfile collector serves them.
groups:
  - name: kwarden
    rules:
      - alert: KwardenNextStartAtRisk
        expr: kwarden_outcome{outcome=~"fails|unsafe"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'Do not restart Kafka node {{ $labels.node_id }} on {{ $labels.instance }}'
          description: 'The outcome of its next start is "{{ $labels.outcome }}". Run kwarden status there.'

      # These two keep the finding's own severity label.
      - alert: KwardenCriticalFinding
        expr: kwarden_finding_since_timestamp_seconds{severity="critical"}
        for: 1m
        annotations:
          summary: '{{ $labels.id }} on {{ $labels.instance }}: {{ $labels.subject }}'
          description: 'Run kwarden status there, and kwarden explain {{ $labels.id }}.'

      - alert: KwardenWarningFinding
        expr: kwarden_finding_since_timestamp_seconds{severity="warning"}
        for: 15m
        annotations:
          summary: '{{ $labels.id }} on {{ $labels.instance }}: {{ $labels.subject }}'
          description: 'Run kwarden status there, and kwarden explain {{ $labels.id }}.'

      # node_exporter serves the last file for ever. Raise the 300 if agent.interval is more than 100s.
      - alert: KwardenStale
        expr: time() - kwarden_heartbeat_timestamp_seconds > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'The metrics of kwarden on {{ $labels.instance }} are stale'
          description: 'The daemon has stopped, or cannot write its file. Run kwarden status there.'

      # A file on a tmpfs is gone after a reboot, and then there is no heartbeat to go stale.
      - alert: KwardenMissing
        expr: |
          up == 1
            and on (job, instance) last_over_time(kwarden_heartbeat_timestamp_seconds[1d])
            unless on (job, instance) kwarden_heartbeat_timestamp_seconds
            unless on (job, instance) node_textfile_scrape_error == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The metrics of kwarden on {{ $labels.instance }} are gone'
          description: 'They were there within the last day. Run kwarden status there.'

      # The collector does not say which file it failed on, so this is for hosts that have had kwarden's.
      - alert: KwardenTextfileBroken
        expr: |
          node_textfile_scrape_error == 1
            and on (job, instance) last_over_time(kwarden_heartbeat_timestamp_seconds[1d])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'node_exporter on {{ $labels.instance }} cannot read one of its text files'
          description: 'Its log names the file, which may be that of kwarden.'
