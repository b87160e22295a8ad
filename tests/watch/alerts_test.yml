# For promtool test rules.
rule_files: [../../dashboards/alerts.yml]
tests:
  - name: a fault that starts midway alerts at once, and a small finding never does
    interval: 1m
    input_series:
      - {series: 'traceanalyze_work_seconds{instance="a"}', values: 2x9}
      - series: traceanalyze_finding_saving_seconds{instance="a",rule="pageable-copy"}
        values: _x5 0.5x1 stale
      - {series: 'traceanalyze_finding_saving_seconds{instance="a",rule="host-sync"}', values: 0.1x9}
    alert_rule_test:
      - {alertname: TraceanalyzeFixableTime, eval_time: 4m}
      - alertname: TraceanalyzeFixableTime
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, rule: pageable-copy, severity: warning}
            exp_annotations:
              summary: Fixing pageable-copy on a would save 25% of the time.
              description: The watched folder's latest.html names the line and the fix.
      - {alertname: TraceanalyzeFixableTime, eval_time: 8m}

  - name: latency that a fix would save alerts if it is much
    interval: 1m
    input_series:
      - series: traceanalyze_finding_latency_saving_ratio{instance="a",rule="pageable-copy"}
        values: 0.05 0.4
    alert_rule_test:
      - {alertname: TraceanalyzeFixableLatency, eval_time: 0m}
      - alertname: TraceanalyzeFixableLatency
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, rule: pageable-copy, severity: warning}
            exp_annotations:
              summary: Fixing pageable-copy on a would save 40% of a step's latency.

  - name: a race alerts unless it is only possible
    interval: 1m
    input_series:
      - {series: 'traceanalyze_hazards{instance="a",confidence="possible"}', values: 1 1}
      - {series: 'traceanalyze_hazards{instance="a",confidence="observed"}', values: 0 1}
    alert_rule_test:
      - {alertname: TraceanalyzeRace, eval_time: 0m}
      - alertname: TraceanalyzeRace
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, confidence: observed, severity: critical}
            exp_annotations:
              summary: A buffer on a is used while a copy may be in flight.
              description: The report in the watched folder's worst/ names both sides of the race.

  - name: slower steps alert until they have become usual
    interval: 1m
    input_series:
      - {series: 'traceanalyze_step_seconds{instance="a",statistic="median"}', values: 2x29 3x90}
      - {series: 'traceanalyze_step_seconds{instance="a",statistic="worst"}', values: 2x9 9x110}
    alert_rule_test:
      - {alertname: TraceanalyzeSlowerSteps, eval_time: 11m}
      - alertname: TraceanalyzeSlowerSteps
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: a, statistic: median, severity: warning}
            exp_annotations:
              summary: A step on a takes 1.5 times as long as has been usual in the last hour.
      - {alertname: TraceanalyzeSlowerSteps, eval_time: 100m}

  - name: windows that stop coming alert
    interval: 1m
    input_series:
      - series: traceanalyze_watch_window_timestamp_seconds{instance="a"}
        values: 0+60x20 1200x20
    alert_rule_test:
      - {alertname: TraceanalyzeNoRecentWindow, eval_time: 29m}
      - alertname: TraceanalyzeNoRecentWindow
        eval_time: 31m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The metrics of a are out of date.
              description: The program has ended, its disk is full, or its windows cannot be analyzed.

  - name: windows that never come alert too
    interval: 1m
    input_series:
      - {series: 'traceanalyze_watch_analyzed_windows_total{instance="a"}', values: 0x20 1+1x5}
    alert_rule_test:
      - {alertname: TraceanalyzeNoRecentWindow, eval_time: 9m}
      - alertname: TraceanalyzeNoRecentWindow
        eval_time: 11m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The metrics of a are out of date.
              description: The program has ended, its disk is full, or its windows cannot be analyzed.
      - {alertname: TraceanalyzeNoRecentWindow, eval_time: 22m}

  - name: missing records alert only if they go on
    interval: 1m
    input_series:
      - {series: 'traceanalyze_complete{instance="a"}', values: 1x4 0x4 1x4 0x15}
    alert_rule_test:
      - {alertname: TraceanalyzeMissingRecords, eval_time: 9m}
      - {alertname: TraceanalyzeMissingRecords, eval_time: 24m}
      - alertname: TraceanalyzeMissingRecords
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: Every recent window on a lacks records, and may hide a fault.
              description: The watched folder's latest.html says what is missing.

  - name: only a watcher that skips most windows alerts
    interval: 1m
    input_series:
      - {series: 'traceanalyze_watch_analyzed_windows_total{instance="a"}', values: 0+3x30}
      - {series: 'traceanalyze_watch_skipped_windows_total{instance="a"}', values: 0+1x30}
      - {series: 'traceanalyze_watch_analyzed_windows_total{instance="b"}', values: 0+1x30}
      - {series: 'traceanalyze_watch_skipped_windows_total{instance="b"}', values: 0+3x30}
    alert_rule_test:
      - alertname: TraceanalyzeSkippingWindows
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: b, severity: info}
            exp_annotations:
              summary: The watcher on b skips more windows than it analyzes.
              description: Give it more processor time, or lower --duration.
