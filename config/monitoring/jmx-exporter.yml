# Rules for Prometheus's JMX exporter on a Connect worker. See docs/reference/metrics.md.
# To add them to rules of your own, put these first.
includeObjectNames:
  - "lockstep:*"
  - "kafka.connect:type=connector-metrics,*"
  - "kafka.connect:type=connector-task-metrics,*"

# JMX has quotes around a connector's name if it holds unusual characters.
rules:
  - pattern: '^lockstep<type=(\w+), connector="?(.+?)"?><>([a-z-]+-total):'
    name: lockstep_$1_$3
    type: COUNTER
    help: "$3 of a Lockstep $1"
    labels:
      connector: $2

  - pattern: '^lockstep<type=(\w+), connector="?(.+?)"?><>([a-z-]+):'
    name: lockstep_$1_$3
    type: GAUGE
    help: "$3 of a Lockstep $1"
    labels:
      connector: $2

  # A task that has failed has no MBean of its own, so these two come from Connect's.
  - pattern: '^kafka\.connect<type=connector-metrics, connector="?(.+?)"?><>connector-class: (dev\.lockstep\.\S+)'
    name: lockstep_connector
    type: GAUGE
    value: 1
    help: "A Lockstep connector that this worker holds"
    labels:
      connector: $1
      class: $2

  - pattern: '^kafka\.connect<type=connector-task-metrics, connector="?(.+?)"?, task=(\d+)><>status: ([a-z]+)'
    name: kafka_connect_connector_task_status
    type: GAUGE
    value: 1
    help: "The state of a task that this worker holds"
    labels:
      connector: $1
      task: $2
      status: $3
