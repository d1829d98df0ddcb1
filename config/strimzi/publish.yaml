apiVersion: kafka.strimzi.io/v1
kind: KafkaConnector
metadata:
  name: shop-publisher
  labels:
    strimzi.io/cluster: lockstep
spec:
  class: dev.lockstep.publish.LockstepPublishConnector
  tasksMax: 1
  config:
    topic: lockstep.shop
    kafka.bootstrap.servers: my-cluster-kafka-bootstrap:9092
    topic.prefix: shop
    producer.override.compression.type: lz4
    producer.override.batch.size: "524288"
