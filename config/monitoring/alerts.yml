# Prometheus alerts, on the names that jmx-exporter.yml gives. See docs/reference/metrics.md.
#
# NaN means "not known", and is neither above nor below a limit. So "x unless x <= 60" is used
# where an unknown value must alert too.
groups:
  - name: lockstep-running
    rules:
      - alert: LockstepTaskFailed
        expr: kafka_connect_connector_task_status{status="failed"} and on (job, connector) lockstep_connector
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The task of {{ $labels.connector }} has failed. Its trace in Connect names the cause and the fix."

      - alert: LockstepTaskMissing
        expr: >
          group by (job, connector) (last_over_time(lockstep_connector[1d]))
          unless on (job, connector) kafka_connect_connector_task_status{status=~"running|failed"}
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connector }} has no running task. It is paused, stopped or deleted, or its worker is gone."

      - alert: LockstepTaskWaiting
        expr: lockstep_source_waiting_seconds > 60 or lockstep_sink_waiting_seconds > 60
        labels: {severity: warning}
        annotations:
          summary: "An outage or a lock holds {{ $labels.connector }} up. lockstep status says which."

  - name: lockstep-current
    rules:
      - alert: LockstepTargetBehind
        expr: lockstep_sink_lag_seconds unless lockstep_sink_lag_seconds <= 60 unless lockstep_sink_arrived == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The target of {{ $labels.connector }} is behind. If the source's lag is low, the target is the slow part."

      - alert: LockstepPublisherBehind
        expr: lockstep_publisher_lag_seconds unless lockstep_publisher_lag_seconds <= 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The topics of {{ $labels.connector }} are behind. If the source's lag is low, the publisher's log says why."

      - alert: LockstepSourceSilent
        expr: lockstep_source_heartbeat_age_seconds unless lockstep_source_heartbeat_age_seconds <= 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} writes no heartbeat. MySQL or Kafka is out of reach, or one transaction is very large."

      - alert: LockstepSinkStalled
        expr: lockstep_sink_heartbeat_age_seconds > 60 unless lockstep_sink_arrived == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} applies no heartbeat. Unless the source is silent, its target is blocked or runs long DDL."

  - name: lockstep-proven
    rules:
      - alert: LockstepTableDiverged
        expr: lockstep_sink_tables_diverged > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A table of {{ $labels.connector }} differs or is set aside. lockstep status gives the reason."

      - alert: LockstepMismatchFound
        expr: increase(lockstep_sink_mismatches_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The target of {{ $labels.connector }} has differed from the source. Find what else writes to it."

      - alert: LockstepRowsRejected
        expr: increase(lockstep_sink_rejected_rows_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The target of {{ $labels.connector }} has refused rows. They are in the dead letter queue."

      # For the default checksum.interval.ms of an hour, and passes that take less than another.
      - alert: LockstepProofOverdue
        expr: lockstep_sink_oldest_proof_age_seconds > 3 * 3600 unless lockstep_sink_arrived == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "A table of {{ $labels.connector }} is not being verified. lockstep status shows which."

  - name: lockstep-retention
    rules:
      - alert: LockstepBinlogMarginLow
        expr: lockstep_source_binlog_margin_seconds < 86400
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The binlog that {{ $labels.connector }} needs expires within a day. Raise its retention now."

      - alert: LockstepBinlogMarginUnknown
        expr: lockstep_source_binlog_margin_seconds != lockstep_source_binlog_margin_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} cannot tell when its binlog expires. It is disconnected, or the server does not say."

      # A sink or publisher stands in the older half of the topic, and is not moving away from its start.
      - alert: LockstepTopicMarginLow
        expr: >
          lockstep_sink_backlog_records > lockstep_sink_topic_margin_records
          and delta(lockstep_sink_topic_margin_records[30m]) <= 0
          unless lockstep_sink_arrived == 1
          or lockstep_publisher_backlog_records > lockstep_publisher_topic_margin_records
          and delta(lockstep_publisher_topic_margin_records[30m]) <= 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Retention may overtake {{ $labels.connector }}. Raise the topic's retention.ms or retention.bytes."

      # While tables are being copied, the next whole copy may be on its way.
      - alert: LockstepRescueImpossible
        expr: >
          lockstep_sink_whole_copy_age_seconds == Inf
          unless lockstep_sink_tables_copying > 0
          unless lockstep_sink_arrived == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The topic holds no whole copy of the tables of {{ $labels.connector }}, so no earlier state can be rebuilt. Run lockstep recopy --all."

      - alert: LockstepOffsetsNotStored
        expr: >
          delta(lockstep_source_unstored_binlog_bytes[10m]) > 0
          and resets(lockstep_source_unstored_binlog_bytes[10m]) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The worker of {{ $labels.connector }} stores no offsets. Its log says why."
