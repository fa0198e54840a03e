# promtool test rules monitoring/prometheus/rules.test.yml
# Each case names a moment at which its alert is quiet, and one at which it fires.
rule_files: [recording.rules.yml, alerting.rules.yml]
evaluation_interval: 1m
group_eval_order: [lurewatch-recording, lurewatch-pipeline, lurewatch-quality]

tests:
  - name: a target that stops answering
    interval: 1m
    input_series:
      - {series: 'up{job="lurewatch"}', values: 1x10 0x10}
    alert_rule_test: [{alertname: LurewatchDown, eval_time: 12m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a target that is gone from the configuration
    interval: 1m
    input_series:
      - {series: 'up{job="lurewatch"}', values: 1x10 stale}
    alert_rule_test: [{alertname: LurewatchDown, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{}', value: 1}]

  - name: two restarts pass, and a third does not
    interval: 1m
    input_series:
      - {series: lurewatch_process_start_time_seconds, values: 0x4 300x4 600x4 900x4}
    alert_rule_test: [{alertname: LurewatchRestarting, eval_time: 12m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchRestarting", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{}', value: 1}]

  - name: no ticks matter only while events wait
    interval: 1m
    input_series:
      - {series: lurewatch_ticks_total, values: 7x40}
      - {series: lurewatch_log_unread_bytes, values: 0x20 500x19}
    alert_rule_test: [{alertname: LurewatchDetectorStalled, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchDetectorStalled", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 1}]

  - name: an old checkpoint matters only while ticks go on
    interval: 1m
    input_series:
      - {series: lurewatch_checkpoint_timestamp_seconds, values: 0x90}
      - {series: lurewatch_ticks_total, values: 7x60 8+30x29}
      - {series: lurewatch_live, values: 1x90}
    alert_rule_test: [{alertname: LurewatchCheckpointOld, eval_time: 60m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchCheckpointOld", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a run that never wrote a checkpoint
    interval: 1m
    input_series:
      - {series: lurewatch_process_start_time_seconds, values: 0x60}
      - {series: lurewatch_ticks_total, values: 0+30x60}
      - {series: lurewatch_live, values: 1x60}
    alert_rule_test: [{alertname: LurewatchCheckpointOld, eval_time: 35m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchCheckpointOld", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{}', value: 1}]

  - name: silence matters only in a live run
    interval: 1m
    input_series:
      - {series: 'lurewatch_events_total{type="post"}', values: 9x60}
      - {series: lurewatch_live, values: 0x30 1x29}
      - {series: lurewatch_log_unread_bytes, values: 0x60}
    alert_rule_test: [{alertname: LurewatchSourceSilent, eval_time: 30m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchSourceSilent", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a gap in a long run is reported for an hour
    interval: 1m
    input_series:
      - {series: lurewatch_source_gaps_total, values: 0x70 1x80}
      - {series: lurewatch_process_start_time_seconds, values: 0x150}
    alert_rule_test: [{alertname: LurewatchSourceGap, eval_time: 140m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchSourceGap", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a gap found before the first scrape
    interval: 1m
    input_series:
      - {series: lurewatch_source_gaps_total, values: 1x70}
      - {series: lurewatch_process_start_time_seconds, values: 0x70}
    alert_rule_test: [{alertname: LurewatchSourceGap, eval_time: 65m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchSourceGap", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a backlog that shrinks, then grows
    interval: 1m
    input_series:
      - {series: lurewatch_source_backlog_messages, values: 90000-1000x30 61000+1000x29}
    alert_rule_test: [{alertname: LurewatchFallingBehind, eval_time: 30m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchFallingBehind", alertstate="firing"})
        eval_time: 58m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a log that fills up and stays full
    interval: 1m
    input_series:
      - {series: lurewatch_log_unread_bytes, values: 1000x20 268435456x29}
    alert_rule_test: [{alertname: LurewatchFallingBehind, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchFallingBehind", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a full log that wavers at its limit, first while Kafka's backlog shrinks
    interval: 1m
    input_series:
      - series: lurewatch_log_unread_bytes
        values: 2.68e8+1e5x9 2.69e8-1e5x9 2.68e8+1e5x9 2.69e8-1e5x9 2.68e8+1e5x9 2.69e8-1e5x9
      - {series: lurewatch_source_backlog_messages, values: 90000-1000x39 1x19}
    alert_rule_test: [{alertname: LurewatchFallingBehind, eval_time: 39m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchFallingBehind", alertstate="firing"})
        eval_time: 59m
        exp_samples: [{labels: '{}', value: 1}]

  - name: old dates matter only in a real stream
    interval: 1m
    input_series:
      - {series: lurewatch_event_clock_timestamp_seconds, values: 0x90}
      - {series: lurewatch_simulated, values: 1x60 0x29}
      - {series: lurewatch_live, values: 1x90}
      - {series: 'lurewatch_events_total{type="post"}', values: 0+60x90}
    alert_rule_test: [{alertname: LurewatchEventsLate, eval_time: 60m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchEventsLate", alertstate="firing"})
        eval_time: 80m
        exp_samples: [{labels: '{}', value: 1}]

  - name: ticks that begin to take over 5 s
    interval: 1m
    input_series:
      - {series: 'lurewatch_tick_latency_seconds_bucket{le="5.0"}', values: 0+30x30 900x29}
      - {series: 'lurewatch_tick_latency_seconds_bucket{le="10.0"}', values: 0+30x60}
      - {series: 'lurewatch_tick_latency_seconds_bucket{le="+Inf"}', values: 0+30x60}
    alert_rule_test: [{alertname: LurewatchAlertsSlow, eval_time: 30m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchAlertsSlow", alertstate="firing"})
        eval_time: 55m
        exp_samples: [{labels: '{}', value: 1}]

  - name: 1% of rejects, then 9%
    interval: 1m
    input_series:
      - {series: 'lurewatch_events_total{type="post"}', values: 0+100x60}
      - {series: lurewatch_rejected_records_total, values: 0+1x30 40+10x29}
    alert_rule_test: [{alertname: LurewatchManyRejects, eval_time: 30m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchManyRejects", alertstate="firing"})
        eval_time: 55m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a busy notifier, then a stuck one
    interval: 1m
    input_series:
      - {series: 'lurewatch_notifier_pending_notices{notifier="webhook"}', values: 5x60}
      - {series: 'lurewatch_notifier_sent_total{notifier="webhook"}', values: 0+9x30 270x29}
    alert_rule_test: [{alertname: LurewatchNotifierStuck, eval_time: 30m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchNotifierStuck", alertstate="firing"})
        eval_time: 50m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a notice that is given up on
    interval: 1m
    input_series:
      - {series: 'lurewatch_notifier_abandoned_total{notifier="webhook"}', values: 0x10 1x10}
    alert_rule_test: [{alertname: LurewatchNoticesAbandoned, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchNoticesAbandoned", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a notice given up on before the first scrape
    interval: 1m
    input_series:
      - {series: 'lurewatch_notifier_abandoned_total{notifier="webhook"}', values: 1x70}
      - {series: lurewatch_process_start_time_seconds, values: 0x70}
    alert_rule_test: [{alertname: LurewatchNoticesAbandoned, eval_time: 65m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchNoticesAbandoned", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a GPU that fills up
    interval: 1m
    input_series:
      - {series: lurewatch_gpu_memory_reserved_bytes, values: 85x20 95x19}
      - {series: lurewatch_gpu_memory_capacity_bytes, values: 100x40}
    alert_rule_test: [{alertname: LurewatchGpuMemoryHigh, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchGpuMemoryHigh", alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{}', value: 1}]

  - name: most scores fall behind
    interval: 1m
    input_series:
      - {series: lurewatch_stale_accounts, values: 40x40 60x39}
      - {series: lurewatch_accounts, values: 100x80}
      - {series: lurewatch_live, values: 1x80}
      - {series: 'lurewatch_events_total{type="post"}', values: 0+60x80}
    alert_rule_test: [{alertname: LurewatchScoresStale, eval_time: 40m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchScoresStale", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{}', value: 1}]

  - name: unknown drift, a brief spike, then a lasting one
    interval: 1m
    input_series:
      - {series: lurewatch_bot_score_drift, values: NaN 0.5x30 0.1x38 0.3x69}
    alert_rule_test: [{alertname: LurewatchScoreDrift, eval_time: 70m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchScoreDrift", alertstate="firing"})
        eval_time: 135m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a model that has learned, then loses to the base rate
    interval: 1m
    input_series:
      - {series: lurewatch_susceptibility_learned, values: 1x70 0x69}
      - {series: lurewatch_susceptibility_examples, values: 5000x140}
    alert_rule_test: [{alertname: LurewatchSusceptibilityNotLearning, eval_time: 70m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchSusceptibilityNotLearning", alertstate="firing"})
        eval_time: 135m
        exp_samples: [{labels: '{}', value: 1}]

  - name: low precision counts once its interval is low too
    interval: 1m
    input_series:
      - {series: 'lurewatch_verdict_precision_ratio{estimate="value"}', values: 0.3x140}
      - {series: 'lurewatch_verdict_precision_ratio{estimate="high"}', values: 0.6x70 0.45x69}
    alert_rule_test: [{alertname: LurewatchPrecisionLow, eval_time: 70m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchPrecisionLow", alertstate="firing"})
        eval_time: 135m
        exp_samples: [{labels: '{}', value: 1}]

  - name: old bot cases may wait, and a campaign may not
    interval: 1m
    input_series:
      - {series: 'lurewatch_oldest_open_case_age_seconds{kind="bot"}', values: 900000x140}
      - {series: 'lurewatch_oldest_open_case_age_seconds{kind="campaign"}', values: 60x70 90000x69}
      - {series: lurewatch_simulated, values: 0x140}
    alert_rule_test: [{alertname: LurewatchCampaignWaiting, eval_time: 70m, exp_alerts: []}]
    promql_expr_test:
      - expr: count(ALERTS{alertname="LurewatchCampaignWaiting", alertstate="firing"})
        eval_time: 135m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a counter that steps back to a checkpoint gives no spike
    interval: 1m
    input_series:
      - {series: 'lurewatch_events_total{type="post"}', values: 1000000+60x10 1000500+60x10}
      - {series: 'lurewatch_events_total{type="like"}', values: 0+120x21}
    promql_expr_test:
      - expr: max_over_time(instance:lurewatch_events:rate5m[20m])
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 3}]
