# Prometheus alerts for the metrics of traceanalyze watch. docs/watch.md explains them.
groups:
  - name: traceanalyze
    rules:
      - alert: TraceanalyzeFixableTime
        expr: >-
          traceanalyze_finding_saving_seconds / ignoring (rule) group_left traceanalyze_work_seconds
          > 0.1
        labels:
          severity: warning
        annotations:
          summary: >-
            Fixing {{ $labels.rule }} on {{ $labels.instance }} would save
            {{ $value | humanizePercentage }} of the time.
          description: The watched folder's latest.html names the line and the fix.

      # A server that waits for requests would finish no sooner, but would answer each sooner.
      - alert: TraceanalyzeFixableLatency
        expr: traceanalyze_finding_latency_saving_ratio > 0.1
        labels:
          severity: warning
        annotations:
          summary: >-
            Fixing {{ $labels.rule }} on {{ $labels.instance }} would save
            {{ $value | humanizePercentage }} of a step's latency.

      - alert: TraceanalyzeRace
        expr: traceanalyze_hazards{confidence!="possible"} > 0
        labels:
          severity: critical
        annotations:
          summary: A buffer on {{ $labels.instance }} is used while a copy may be in flight.
          description: The report in the watched folder's worst/ names both sides of the race.

      - alert: TraceanalyzeSlowerSteps
        expr: >-
          traceanalyze_step_seconds{statistic="median"}
          / quantile_over_time(0.5, traceanalyze_step_seconds{statistic="median"}[1h]) > 1.25
        labels:
          severity: warning
        annotations:
          summary: >-
            A step on {{ $labels.instance }} takes {{ $value | humanize }} times as long as has
            been usual in the last hour.

      # Ten minutes is ten windows at the default interval. Raise it for a longer --every.
      - alert: TraceanalyzeNoRecentWindow
        expr: >-
          time() - traceanalyze_watch_window_timestamp_seconds > 600
          or traceanalyze_watch_analyzed_windows_total == 0
          and traceanalyze_watch_analyzed_windows_total offset 10m == 0
        labels:
          severity: warning
        annotations:
          summary: The metrics of {{ $labels.instance }} are out of date.
          description: The program has ended, its disk is full, or its windows cannot be analyzed.

      - alert: TraceanalyzeMissingRecords
        expr: traceanalyze_complete == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Every recent window on {{ $labels.instance }} lacks records, and may hide a fault.
          description: The watched folder's latest.html says what is missing.

      - alert: TraceanalyzeSkippingWindows
        expr: >-
          increase(traceanalyze_watch_skipped_windows_total[30m])
          > increase(traceanalyze_watch_analyzed_windows_total[30m])
        labels:
          severity: info
        annotations:
          summary: The watcher on {{ $labels.instance }} skips more windows than it analyzes.
          description: Give it more processor time, or lower --duration.
