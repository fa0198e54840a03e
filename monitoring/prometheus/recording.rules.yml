# A crash sets the state's counters back to the last checkpoint. rate() would take that for a reset to zero and
# count their whole history again, so windows with a reset are left out.
groups:
  - name: lurewatch-recording
    rules:
      - record: instance:lurewatch_events:rate5m
        expr: >-
          sum without (type) (rate(lurewatch_events_total[5m]))
          unless sum without (type) (resets(lurewatch_events_total[5m])) > 0

      - record: instance:lurewatch_rejected_records:rate5m
        expr: rate(lurewatch_rejected_records_total[5m]) unless resets(lurewatch_rejected_records_total[5m]) > 0

      - record: instance:lurewatch_rejected_records:ratio_rate5m
        expr: >-
          instance:lurewatch_rejected_records:rate5m
          / (instance:lurewatch_rejected_records:rate5m + instance:lurewatch_events:rate5m > 0)

      - record: instance:lurewatch_tick_latency_seconds:p99_5m
        expr: histogram_quantile(0.99, rate(lurewatch_tick_latency_seconds_bucket[5m]))

      - record: instance:lurewatch_event_lag_seconds:current
        expr: time() - lurewatch_event_clock_timestamp_seconds

      - record: instance:lurewatch_checkpoint_age_seconds:current
        expr: time() - (lurewatch_checkpoint_timestamp_seconds or lurewatch_process_start_time_seconds)

      - record: instance:lurewatch_stale_accounts:ratio
        expr: lurewatch_stale_accounts / (lurewatch_accounts > 0)
