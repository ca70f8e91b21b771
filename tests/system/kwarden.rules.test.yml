# For `promtool test rules`. Its clock starts at 0.
rule_files: [../../packaging/prometheus/kwarden.rules.yml]
evaluation_interval: 1m

tests:
  - name: a healthy node, an info finding, and a broken file on a host without kwarden raise nothing
    interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1x30}
      - {series: 'node_textfile_scrape_error{instance="a"}', values: 0x30}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'kwarden_outcome{instance="a",outcome="starts"}', values: 1x30}
      - {series: 'kwarden_outcome{instance="a",outcome="fails"}', values: 0x30}
      - {series: 'kwarden_finding_since_timestamp_seconds{instance="a",severity="info"}', values: 1x30}
      - {series: 'up{instance="b"}', values: 1x30}
      - {series: 'node_textfile_scrape_error{instance="b"}', values: 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: a start that would fail or be unsafe alerts until it is mended
    interval: 1m
    input_series:
      - {series: 'kwarden_outcome{instance="a",node_id="3",outcome="fails"}', values: 1x4 0x9}
      - {series: 'kwarden_outcome{instance="a",node_id="3",outcome="unsafe"}', values: 0x4 1x4 0x4}
    alert_rule_test:
      - alertname: KwardenNextStartAtRisk
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, node_id: "3", outcome: fails, severity: critical}
            exp_annotations:
              summary: Do not restart Kafka node 3 on a
              description: The outcome of its next start is "fails". Run kwarden status there.
      - alertname: KwardenNextStartAtRisk
        eval_time: 7m
        exp_alerts:
          - exp_labels: {instance: a, node_id: "3", outcome: unsafe, severity: critical}
            exp_annotations:
              summary: Do not restart Kafka node 3 on a
              description: The outcome of its next start is "unsafe". Run kwarden status there.
      - {alertname: KwardenNextStartAtRisk, eval_time: 11m}

  - name: a critical finding alerts after a minute, and a warning after fifteen
    interval: 1m
    input_series:
      - series: 'kwarden_finding_since_timestamp_seconds{instance="a",id="disk.hung",severity="critical",subject="/1"}'
        values: 1x20
      - series: 'kwarden_finding_since_timestamp_seconds{instance="a",id="space.low",severity="warning",subject="/2"}'
        values: 1x20
    alert_rule_test:
      - alertname: KwardenCriticalFinding
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, id: disk.hung, severity: critical, subject: /1}
            exp_annotations:
              summary: "disk.hung on a: /1"
              description: Run kwarden status there, and kwarden explain disk.hung.
      - {alertname: KwardenWarningFinding, eval_time: 14m}
      - alertname: KwardenWarningFinding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, id: space.low, severity: warning, subject: /2}
            exp_annotations:
              summary: "space.low on a: /2"
              description: Run kwarden status there, and kwarden explain space.low.

  - name: a heartbeat that stands still is stale
    interval: 1m
    input_series:
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="a"}', values: 0+60x10 600x20}
    alert_rule_test:
      - {alertname: KwardenStale, eval_time: 15m}
      - alertname: KwardenStale
        eval_time: 17m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The metrics of kwarden on a are stale
              description: The daemon has stopped, or cannot write its file. Run kwarden status there.

  - name: a file that is gone and one that is broken get one alert each, and a host that is down gets none
    interval: 1m
    input_series:
      - {series: 'up{instance="gone"}', values: 1x30}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="gone"}', values: 0 60 stale}
      - {series: 'up{instance="broken"}', values: 1x30}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="broken"}', values: 0 60 stale}
      - {series: 'node_textfile_scrape_error{instance="broken"}', values: 0 0 1x28}
      - {series: 'up{instance="down"}', values: 1 1 0x28}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="down"}', values: 0 60 stale}
    alert_rule_test:
      - alertname: KwardenMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: gone, severity: warning}
            exp_annotations:
              summary: The metrics of kwarden on gone are gone
              description: They were there within the last day. Run kwarden status there.
      - alertname: KwardenTextfileBroken
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: broken, severity: warning}
            exp_annotations:
              summary: node_exporter on broken cannot read one of its text files
              description: Its log names the file, which may be that of kwarden.
