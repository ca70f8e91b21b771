# Alerts on kwarden's metrics, from report.prometheus_file through node_exporter, or from report.listen.
groups:
  - name: kwarden
    rules:
      # These go by the last value that was seen, since a host that is being worked on sends none, and a node whose disks
      # are away does not know its cluster.
      - record: kwarden:node
        expr: |
          label_replace(group by (job, instance, node_id, cluster_id) (last_over_time(kwarden_info[7d])),
                        "cause_node", "$1", "node_id", "(.*)")
      - record: kwarden:node_muted
        expr: |
          kwarden:node and on (job, instance, node_id)
            last_over_time(kwarden_node_muted_until_timestamp_seconds[7d]) > time()
      - record: kwarden:restart_planned
        expr: |
          kwarden:node and on (job, instance, node_id)
            last_over_time(kwarden_restart_planned_until_timestamp_seconds[1d]) > time()

      - alert: KwardenNextStartAtRisk
        expr: kwarden_outcome{outcome=~"fails|unsafe"} == 1 unless on (job, instance, node_id) kwarden:node_muted
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'Do not restart Kafka node {{ $labels.node_id }} on {{ $labels.instance }}'
          description: 'The outcome of its next start is "{{ $labels.outcome }}". Run kwarden status there.'

      # All that any daemon finds because one node is down is one alert, and one of these two.
      - alert: KwardenNodeDown
        expr: |
          count by (cluster_id, cause_node) (
            kwarden_finding_since_timestamp_seconds{severity="critical", cause_node!="", scope="node"}
              or (kwarden_finding_since_timestamp_seconds{severity="critical", cause_node!=""}
                    unless on (cluster_id, cause_node) kwarden:restart_planned))
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'Kafka node {{ $labels.cause_node }} of cluster {{ $labels.cluster_id }} does not serve'
          description: &findings_of_the_node >-
            The daemons report
            {{- range printf `count by (id) (kwarden_finding_since_timestamp_seconds{cluster_id=%q, cause_node=%q})`
            $labels.cluster_id $labels.cause_node | query | sortByLabel "id" }} {{ .Labels.id }},{{ end }}
            all for this one cause. Run kwarden status and kwarden why on that node.

      - alert: KwardenNodeNotBack
        expr: |
          count by (cluster_id, cause_node) (kwarden_finding_since_timestamp_seconds{severity="warning", cause_node!=""})
            unless on (cluster_id, cause_node) kwarden_finding_since_timestamp_seconds{severity="critical"}
            unless on (cluster_id, cause_node) kwarden:node_muted
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'Kafka node {{ $labels.cause_node }} of cluster {{ $labels.cluster_id }} is away or behind'
          description: *findings_of_the_node

      # These two keep the finding's own severity label. One about the cluster fires once, however many report it.
      - alert: KwardenCriticalFinding
        expr: |
          kwarden_finding_since_timestamp_seconds{severity="critical", cause_node="", scope!="cluster"}
            or min by (cluster_id, id, scope, severity, subject) (
              kwarden_finding_since_timestamp_seconds{severity="critical", cause_node="", scope="cluster"})
        for: 1m
        annotations: &finding
          summary: >-
            {{ $labels.id }} on {{ or $labels.instance (print "cluster " $labels.cluster_id) }}: {{ $labels.subject }}
          description: >-
            Run kwarden status {{ if $labels.instance }}there,{{ else }}on
            {{- range printf `count by (instance) (kwarden_finding_since_timestamp_seconds{cluster_id=%q, id=%q})`
            $labels.cluster_id $labels.id | query | sortByLabel "instance" }} {{ .Labels.instance }},
            {{- end }}{{ end }} and kwarden explain {{ $labels.id }}.

      - alert: KwardenWarningFinding
        expr: |
          kwarden_finding_since_timestamp_seconds{severity="warning", cause_node="", scope!="cluster"}
            or min by (cluster_id, id, scope, severity, subject) (
              kwarden_finding_since_timestamp_seconds{severity="warning", cause_node="", scope="cluster"})
        for: 15m
        annotations: *finding

      # node_exporter serves the last file for ever. Raise the 300 if agent.interval is more than 100s.
      - alert: KwardenStale
        expr: time() - kwarden_heartbeat_timestamp_seconds > 300 unless on (job, instance, node_id) kwarden:node_muted
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'The metrics of kwarden on {{ $labels.instance }} are stale'
          description: 'The daemon has stopped, or cannot write its file. Run kwarden status there.'

      # A file on a tmpfs is gone after a reboot, and then there is no heartbeat to go stale. A target that is down is
      # kwarden's own affair only where it is the daemon itself, and no node_exporter.
      - alert: KwardenMissing
        expr: |
          (up == 1 or (up == 0 unless on (job, instance) last_over_time(node_textfile_scrape_error[1d])))
            and on (job, instance) last_over_time(kwarden_heartbeat_timestamp_seconds[1d])
            unless on (job, instance) kwarden_heartbeat_timestamp_seconds
            unless on (job, instance) node_textfile_scrape_error == 1
            unless on (job, instance) kwarden:node_muted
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
