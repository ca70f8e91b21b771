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
      - {series: 'node_textfile_scrape_error{instance="down"}', values: 0 0 stale}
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

  - name: a daemon that is scraped itself and is down is missing
    interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1 1 0x28}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="a"}', values: 0 60 stale}
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="KwardenMissing"}', value: 1}

  - name: a planned restart alerts nobody, even with its host down and a partition offline, until its time is over
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="c"}', values: 1 stale}
      - {series: 'kwarden_restart_planned_until_timestamp_seconds{instance="h3",node_id="3"}', values: 600 stale}
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h3",cluster_id="c",id="broker.not_serving",
          severity="warning",scope="node",cause_node="3",subject="s"}
        values: 1 stale
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.offline",
          severity="critical",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h2",cluster_id="c",id="cluster.offline",
          severity="critical",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="link.quorum_weak",
          severity="warning",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 9m
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KwardenNodeDown",cause_node="3"}', value: 1}

  - name: another cluster's planned restart excuses nothing
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="other"}', values: 1 stale}
      - {series: 'kwarden_restart_planned_until_timestamp_seconds{instance="h3",node_id="3"}', values: 600x9}
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.offline",
          severity="critical",scope="cluster",cause_node="3",subject="s"}
        values: 1x9
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="KwardenNodeDown",cause_node="3"}', value: 1}

  - name: a crash is one alert, whatever the daemons find because of it
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="c"}', values: 1 stale}
      - {series: 'kwarden_restart_planned_until_timestamp_seconds{instance="h3",node_id="3"}', values: 0x30}
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h3",cluster_id="c",id="broker.not_serving",
          severity="critical",scope="node",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h3",cluster_id="c",id="shutdown.unclean",
          severity="warning",scope="node",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.at_min_isr",
          severity="warning",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h2",cluster_id="c",id="cluster.at_min_isr",
          severity="warning",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KwardenNodeDown",cause_node="3"}', value: 1}
    alert_rule_test:
      - alertname: KwardenNodeDown
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster_id: c, cause_node: "3", severity: critical}
            exp_annotations:
              summary: Kafka node 3 of cluster c does not serve
              description: >-
                The daemons report broker.not_serving, cluster.at_min_isr, shutdown.unclean, all for this one cause. Run
                kwarden status and kwarden why on that node.

  - name: a long recovery is one warning
    interval: 1m
    input_series:
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h3",cluster_id="c",id="broker.not_serving",
          severity="warning",scope="node",cause_node="3",subject="s"}
        values: 1x30
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.at_min_isr",
          severity="warning",scope="cluster",cause_node="3",subject="s"}
        values: 1x30
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 14m
    alert_rule_test:
      - alertname: KwardenNodeNotBack
        eval_time: 15m
        exp_alerts:
          - exp_labels: {cluster_id: c, cause_node: "3", severity: warning}
            exp_annotations:
              summary: Kafka node 3 of cluster c is away or behind
              description: >-
                The daemons report broker.not_serving, cluster.at_min_isr, all for this one cause. Run kwarden status and
                kwarden why on that node.

  - name: a muted node alerts nobody until the mute ends, even once its daemon is gone
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="c"}', values: 1 stale}
      - {series: 'kwarden_node_muted_until_timestamp_seconds{instance="h3",node_id="3"}', values: 3600x4 stale}
      - {series: 'up{instance="h3"}', values: 1x90}
      - {series: 'kwarden_heartbeat_timestamp_seconds{instance="h3",node_id="3"}', values: 0x30 stale}
      - {series: 'kwarden_outcome{instance="h3",node_id="3",outcome="fails"}', values: 1x30 stale}
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.at_min_isr",
          severity="warning",scope="cluster",cause_node="3",subject="s"}
        values: 1x90
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 29m
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 59m
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="KwardenNodeNotBack",cause_node="3"}', value: 1}
          - {labels: '{alertname="KwardenMissing"}', value: 1}

  - name: a mute does not hide that clients are refused
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="c"}', values: 1 stale}
      - {series: 'kwarden_node_muted_until_timestamp_seconds{instance="h3",node_id="3"}', values: 3600x9}
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.under_min_isr",
          severity="critical",scope="cluster",cause_node="3",subject="s"}
        values: 1x9
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="KwardenNodeDown",cause_node="3"}', value: 1}

  - name: what every daemon finds of the cluster is one alert
    interval: 1m
    input_series:
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="link.quorum_lost",
          severity="critical",scope="cluster",cause_node="",subject="s"}
        values: 1x20
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h2",cluster_id="c",id="link.quorum_lost",
          severity="critical",scope="cluster",cause_node="",subject="s"}
        values: 2x20
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h1",cluster_id="c",id="cluster.denied",
          severity="warning",scope="cluster",cause_node="",subject="s"}
        values: 1x20
      - series: >-
          kwarden_finding_since_timestamp_seconds{instance="h2",cluster_id="c",id="cluster.denied",
          severity="warning",scope="cluster",cause_node="",subject="s"}
        values: 1x20
    promql_expr_test:
      - expr: count by (alertname, cause_node) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="KwardenCriticalFinding"}', value: 1}
          - {labels: '{alertname="KwardenWarningFinding"}', value: 1}
    alert_rule_test:
      - alertname: KwardenCriticalFinding
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster_id: c, id: link.quorum_lost, scope: cluster, severity: critical, subject: s}
            exp_annotations:
              summary: "link.quorum_lost on cluster c: s"
              description: Run kwarden status on h1, h2, and kwarden explain link.quorum_lost.

  - name: a mute that is undone is over, though the node did not know its cluster meanwhile
    interval: 1m
    input_series:
      - {series: 'kwarden_info{instance="h3",node_id="3",cluster_id="c"}', values: 1 stale _ 1x9}
      - {series: 'kwarden_info{instance="h3",node_id="3"}', values: _ 1 1 stale}
      - {series: 'kwarden_node_muted_until_timestamp_seconds{instance="h3",node_id="3"}', values: 3600x4 0x7}
      - {series: 'kwarden_outcome{instance="h3",node_id="3",outcome="fails"}', values: 1x12}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 4m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 7m, exp_samples: [{labels: '{}', value: 1}]}
