# promtool test rules alerts-test.yml
# Each connector is named for its situation. Samples are a minute apart.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'lockstep_connector{connector="failed"}', values: '1x20'}
      - {series: 'kafka_connect_connector_task_status{connector="failed",status="failed"}', values: '1x20'}
      - {series: 'lockstep_connector{connector="running"}', values: '1x20'}
      - {series: 'kafka_connect_connector_task_status{connector="running",status="running"}', values: '1x20'}
      - {series: 'kafka_connect_connector_task_status{connector="not-ours",status="failed"}', values: '1x20'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTaskFailed", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{connector="failed"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_connector{connector="gone"}', values: '1x2 stale'}
      - {series: 'kafka_connect_connector_task_status{connector="gone",status="running"}', values: '1x2 stale'}
      - {series: 'lockstep_connector{connector="paused"}', values: '1x20'}
      - {series: 'kafka_connect_connector_task_status{connector="paused",status="paused"}', values: '1x20'}
      - {series: 'lockstep_connector{connector="moved",instance="a"}', values: '1x2 stale'}
      - {series: 'kafka_connect_connector_task_status{connector="moved",instance="b",status="running"}', values: '_x4 1x20'}
      - {series: 'lockstep_connector{connector="failed"}', values: '1x20'}
      - {series: 'kafka_connect_connector_task_status{connector="failed",status="failed"}', values: '1x20'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTaskMissing", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{connector="gone"}', value: 1}
          - {labels: '{connector="paused"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_source_waiting_seconds{connector="source"}', values: '0+60x5'}
      - {series: 'lockstep_sink_waiting_seconds{connector="sink"}', values: '0+60x5'}
      - {series: 'lockstep_sink_waiting_seconds{connector="briefly"}', values: '5x5'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTaskWaiting", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{connector="source"}', value: 1}
          - {labels: '{connector="sink"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_lag_seconds{connector="behind"}', values: '300x10'}
      - {series: 'lockstep_sink_lag_seconds{connector="unknown"}', values: 'NaN NaN NaN NaN NaN NaN NaN'}
      - {series: 'lockstep_sink_lag_seconds{connector="current"}', values: '3x10'}
      - {series: 'lockstep_sink_lag_seconds{connector="spike"}', values: '3x4 300x5'}
      - {series: 'lockstep_sink_lag_seconds{connector="arrived"}', values: '300x10'}
      - {series: 'lockstep_sink_arrived{connector="arrived"}', values: '1x10'}
      - {series: 'lockstep_sink_arrived{connector="behind"}', values: '0x10'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTargetBehind", alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{connector="behind"}', value: 1}
          - {labels: '{connector="unknown"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_source_heartbeat_age_seconds{connector="silent"}', values: '0+60x5'}
      - {series: 'lockstep_source_heartbeat_age_seconds{connector="never"}', values: 'NaN NaN NaN NaN NaN NaN'}
      - {series: 'lockstep_source_heartbeat_age_seconds{connector="beating"}', values: '2x5'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepSourceSilent", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{connector="silent"}', value: 1}
          - {labels: '{connector="never"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_heartbeat_age_seconds{connector="stalled"}', values: '0+60x5'}
      - {series: 'lockstep_sink_heartbeat_age_seconds{connector="applying"}', values: '2x5'}
      - {series: 'lockstep_sink_heartbeat_age_seconds{connector="arrived"}', values: '0+60x5'}
      - {series: 'lockstep_sink_arrived{connector="arrived"}', values: '1x5'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepSinkStalled", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{connector="stalled"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_tables_diverged{connector="diverged"}', values: '1x10'}
      - {series: 'lockstep_sink_tables_diverged{connector="repaired"}', values: '1x2 0x8'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTableDiverged", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{connector="diverged"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_mismatches_total{connector="now"}', values: '0x70 1x20'}
      - {series: 'lockstep_sink_mismatches_total{connector="long-ago"}', values: '0 1x90'}
      - {series: 'lockstep_sink_mismatches_total{connector="restarted"}', values: '4x70 0x20'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepMismatchFound", alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{connector="now"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_rejected_rows_total{connector="rejecting"}', values: '0x5 3x5'}
      - {series: 'lockstep_sink_rejected_rows_total{connector="accepting"}', values: '0x10'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepRowsRejected", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{connector="rejecting"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_oldest_proof_age_seconds{connector="old"}', values: '10000+60x180'}
      - {series: 'lockstep_sink_oldest_proof_age_seconds{connector="never"}', values: 'Inf+0x180'}
      - {series: 'lockstep_sink_oldest_proof_age_seconds{connector="after-ddl"}', values: '600x110 Inf+0x70'}
      - {series: 'lockstep_sink_oldest_proof_age_seconds{connector="proven"}', values: '3600x180'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepProofOverdue", alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{connector="old"}', value: 1}
          - {labels: '{connector="never"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_source_binlog_margin_seconds{connector="low"}', values: '80000x10'}
      - {series: 'lockstep_source_binlog_margin_seconds{connector="ample"}', values: '2500000x10'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepBinlogMarginLow", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{connector="low"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_source_binlog_margin_seconds{connector="unknown"}', values: 'NaN+0x20'}
      - {series: 'lockstep_source_binlog_margin_seconds{connector="starting"}', values: 'NaN 2500000x20'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepBinlogMarginUnknown", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{connector="unknown"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_backlog_records{connector="overtaken"}', values: '9000+100x60'}
      - {series: 'lockstep_sink_topic_margin_records{connector="overtaken"}', values: '8000-100x60'}
      - {series: 'lockstep_sink_backlog_records{connector="standing"}', values: '9000+100x60'}
      - {series: 'lockstep_sink_topic_margin_records{connector="standing"}', values: '500x60'}
      - {series: 'lockstep_sink_backlog_records{connector="catching-up"}', values: '90000-100x60'}
      - {series: 'lockstep_sink_topic_margin_records{connector="catching-up"}', values: '500+100x60'}
      - {series: 'lockstep_publisher_backlog_records{connector="publisher"}', values: '9000+100x60'}
      - {series: 'lockstep_publisher_topic_margin_records{connector="publisher"}', values: '500x60'}
      - {series: 'lockstep_sink_backlog_records{connector="trimmed"}', values: '5x60'}
      - {series: 'lockstep_sink_topic_margin_records{connector="trimmed"}', values: '9000x30 4000x30'}
      - {series: 'lockstep_sink_backlog_records{connector="arrived"}', values: '9000+100x60'}
      - {series: 'lockstep_sink_topic_margin_records{connector="arrived"}', values: '500x60'}
      - {series: 'lockstep_sink_arrived{connector="arrived"}', values: '1x60'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepTopicMarginLow", alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{connector="overtaken"}', value: 1}
          - {labels: '{connector="standing"}', value: 1}
          - {labels: '{connector="publisher"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_sink_whole_copy_age_seconds{connector="expired"}', values: 'Inf+0x20'}
      - {series: 'lockstep_sink_tables_copying{connector="expired"}', values: '0x20'}
      - {series: 'lockstep_sink_whole_copy_age_seconds{connector="held"}', values: '86400+60x20'}
      - {series: 'lockstep_sink_whole_copy_age_seconds{connector="copying"}', values: 'Inf+0x20'}
      - {series: 'lockstep_sink_tables_copying{connector="copying"}', values: '3x20'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepRescueImpossible", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{connector="expired"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_publisher_lag_seconds{connector="behind"}', values: '300x10'}
      - {series: 'lockstep_publisher_lag_seconds{connector="unknown"}', values: 'NaN NaN NaN NaN NaN NaN NaN'}
      - {series: 'lockstep_publisher_lag_seconds{connector="current"}', values: '3x10'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepPublisherBehind", alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{connector="behind"}', value: 1}
          - {labels: '{connector="unknown"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'lockstep_source_unstored_binlog_bytes{connector="rising"}', values: '0+1000x25'}
      - {series: 'lockstep_source_unstored_binlog_bytes{connector="storing"}', values: '0+10x5 20+10x5 40+10x5 60+10x7'}
      - {series: 'lockstep_source_unstored_binlog_bytes{connector="idle"}', values: '0x25'}
    promql_expr_test:
      - expr: count by (connector) (ALERTS{alertname="LockstepOffsetsNotStored", alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{connector="rising"}', value: 1}
