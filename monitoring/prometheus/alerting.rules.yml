# Each alert has a section in docs/reference/runbook.md.
groups:
  - name: lurewatch-pipeline
    rules:
      - alert: LurewatchDown
        expr: up{job="lurewatch"} == 0 or absent(up{job="lurewatch"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape lurewatch.
          runbook: docs/reference/runbook.md#lurewatchdown

      - alert: LurewatchRestarting
        expr: changes(lurewatch_process_start_time_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: lurewatch has started {{ $value }} times in 30 minutes.
          runbook: docs/reference/runbook.md#lurewatchrestarting

      - alert: LurewatchDetectorStalled
        expr: lurewatch_log_unread_bytes > 0 and changes(lurewatch_ticks_total[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Events are waiting, and the detector completes no tick.
          runbook: docs/reference/runbook.md#lurewatchdetectorstalled

      - alert: LurewatchCheckpointOld
        expr: >-
          instance:lurewatch_checkpoint_age_seconds:current > 1800
          and changes(lurewatch_ticks_total[5m]) > 0
          and lurewatch_live == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The last checkpoint is {{ $value | humanizeDuration }} old.
          runbook: docs/reference/runbook.md#lurewatchcheckpointold

      - alert: LurewatchSourceSilent
        expr: instance:lurewatch_events:rate5m == 0 and lurewatch_live == 1 and lurewatch_log_unread_bytes == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No event has come from the source for 15 minutes.
          runbook: docs/reference/runbook.md#lurewatchsourcesilent

      - alert: LurewatchSourceGap
        expr: >-
          increase(lurewatch_source_gaps_total[1h]) > 0
          or (lurewatch_source_gaps_total > 0 and time() - lurewatch_process_start_time_seconds < 3600)
        labels: {severity: critical}
        annotations:
          summary: The source could not give some events. The log says which.
          runbook: docs/reference/runbook.md#lurewatchsourcegap

      # Near its limit of 256 MiB the log only wavers, so its slope says nothing.
      - alert: LurewatchFallingBehind
        expr: >-
          (lurewatch_source_backlog_messages > 1000 and deriv(lurewatch_source_backlog_messages[10m]) >= 0)
          or (lurewatch_log_unread_bytes > 64 * 2^20 and deriv(lurewatch_log_unread_bytes[10m]) >= 0)
          or (lurewatch_log_unread_bytes > 224 * 2^20 unless lurewatch_source_backlog_messages > 1000)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A backlog is not shrinking.
          runbook: docs/reference/runbook.md#lurewatchfallingbehind

      - alert: LurewatchEventsLate
        expr: >-
          instance:lurewatch_event_lag_seconds:current > 900
          and lurewatch_live == 1 and lurewatch_simulated == 0 and instance:lurewatch_events:rate5m > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The stream's clock is {{ $value | humanizeDuration }} behind.
          runbook: docs/reference/runbook.md#lurewatcheventslate

      - alert: LurewatchAlertsSlow
        expr: instance:lurewatch_tick_latency_seconds:p99_5m > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One tick in a hundred ends {{ $value | humanizeDuration }} after its first event.
          runbook: docs/reference/runbook.md#lurewatchalertsslow

      - alert: LurewatchManyRejects
        expr: instance:lurewatch_rejected_records:ratio_rate5m > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are malformed."
          runbook: docs/reference/runbook.md#lurewatchmanyrejects

      - alert: LurewatchNotifierStuck
        expr: lurewatch_notifier_pending_notices > 0 and increase(lurewatch_notifier_sent_total[5m]) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.notifier }} notifier delivers nothing, and {{ $value }} notices wait.
          runbook: docs/reference/runbook.md#lurewatchnotifierstuck

      - alert: LurewatchNoticesAbandoned
        expr: >-
          increase(lurewatch_notifier_abandoned_total[1h]) > 0
          or (lurewatch_notifier_abandoned_total > 0
          and ignoring (notifier) time() - lurewatch_process_start_time_seconds < 3600)
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.notifier }} notifier has given up on some notices.
          runbook: docs/reference/runbook.md#lurewatchnoticesabandoned

      - alert: LurewatchGpuMemoryHigh
        expr: lurewatch_gpu_memory_reserved_bytes / lurewatch_gpu_memory_capacity_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: lurewatch holds {{ $value | humanizePercentage }} of the GPU's memory.
          runbook: docs/reference/runbook.md#lurewatchgpumemoryhigh

  - name: lurewatch-quality
    rules:
      - alert: LurewatchScoresStale
        expr: >-
          instance:lurewatch_stale_accounts:ratio > 0.5
          and lurewatch_live == 1 and instance:lurewatch_events:rate5m > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of accounts have events that their score has not seen."
          runbook: docs/reference/runbook.md#lurewatchscoresstale

      - alert: LurewatchScoreDrift
        expr: lurewatch_bot_score_drift > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'Recent bot scores have moved: the stability index is {{ $value | printf "%.2f" }}.'
          runbook: docs/reference/runbook.md#lurewatchscoredrift

      - alert: LurewatchSusceptibilityNotLearning
        expr: lurewatch_susceptibility_learned == 0 and lurewatch_susceptibility_examples >= 2000
        for: 1h
        labels: {severity: info}
        annotations:
          summary: After {{ $value }} examples, the susceptibility model does not beat the base rate.
          runbook: docs/reference/runbook.md#lurewatchsusceptibilitynotlearning

      - alert: LurewatchPrecisionLow
        expr: lurewatch_verdict_precision_ratio{estimate="high"} < 0.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: At most {{ $value | humanizePercentage }} of bot alerts are right.
          runbook: docs/reference/runbook.md#lurewatchprecisionlow

      - alert: LurewatchCampaignWaiting
        expr: >-
          lurewatch_oldest_open_case_age_seconds{kind="campaign"} > 86400
          and ignoring (kind) lurewatch_simulated == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A campaign has waited {{ $value | humanizeDuration }} for a verdict.
          runbook: docs/reference/runbook.md#lurewatchcampaignwaiting
