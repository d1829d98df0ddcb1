apiVersion: kafka.strimzi.io/v1
kind: KafkaConnector
metadata:
  name: shop-source
  labels:
    strimzi.io/cluster: lockstep
spec:
  class: dev.lockstep.source.LockstepSourceConnector
  tasksMax: 1
  config:
    database.hostname: mysql-source
    database.port: 3306
    database.user: lockstep_source
    database.password: ${env:LOCKSTEP_SOURCE_DATABASE_PASSWORD}
    database.include.list: shop
    topic: lockstep.shop
    kafka.bootstrap.servers: my-cluster-kafka-bootstrap:9092
    value.converter: org.apache.kafka.connect.json.JsonConverter
    value.converter.schemas.enable: false
    producer.override.linger.ms: 0
