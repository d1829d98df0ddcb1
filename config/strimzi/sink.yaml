apiVersion: kafka.strimzi.io/v1
kind: KafkaConnector
metadata:
  name: shop-sink
  labels:
    strimzi.io/cluster: lockstep
spec:
  class: dev.lockstep.sink.LockstepSinkConnector
  tasksMax: 1
  config:
    database.hostname: mysql-target
    database.port: 3306
    database.user: lockstep_sink
    database.password: ${env:LOCKSTEP_SINK_DATABASE_PASSWORD}
    topics: lockstep.shop
    kafka.bootstrap.servers: my-cluster-kafka-bootstrap:9092
    value.converter: org.apache.kafka.connect.json.JsonConverter
    value.converter.schemas.enable: false
