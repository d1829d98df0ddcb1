# A Connect cluster with Lockstep, for Strimzi. It has not been run. See docs/reference/deployment.md.
apiVersion: kafka.strimzi.io/v1
kind: KafkaConnect
metadata:
  name: lockstep
  annotations:
    strimzi.io/use-connector-resources: "true"
spec:
  replicas: 2
  bootstrapServers: my-cluster-kafka-bootstrap:9092
  groupId: lockstep-connect
  configStorageTopic: lockstep-connect-configs
  offsetStorageTopic: lockstep-connect-offsets
  statusStorageTopic: lockstep-connect-status
  config:
    # A source that is killed sends again what it has sent since the last flush.
    offset.flush.interval.ms: 5000
    config.providers: env
    config.providers.env.class: org.apache.kafka.common.config.provider.EnvVarConfigProvider
    config.providers.env.param.allowlist.pattern: LOCKSTEP_.*
  jvmOptions:
    -Xmx: 1g
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}
  metricsConfig:
    type: jmxPrometheusExporter
    valueFrom:
      configMapKeyRef: {name: lockstep-metrics, key: jmx-exporter.yml}
  template:
    pod:
      # The copy of a table without a key passes through /tmp, which by default is tiny and in memory.
      tmpDirSizeLimit: 512Mi
    connectContainer:
      env:
        - name: LOCKSTEP_SOURCE_DATABASE_PASSWORD
          valueFrom:
            secretKeyRef: {name: lockstep-mysql, key: source}
        - name: LOCKSTEP_SINK_DATABASE_PASSWORD
          valueFrom:
            secretKeyRef: {name: lockstep-mysql, key: sink}
  build:
    output:
      type: docker
      image: images.example.com/lockstep-connect:0.3.0
    plugins:
      - name: lockstep-source
        artifacts:
          - type: zip
            url: https://files.example.com/lockstep-source-connector-0.3.0.zip
      - name: lockstep-sink
        artifacts:
          - type: zip
            url: https://files.example.com/lockstep-sink-connector-0.3.0.zip
      - name: lockstep-publish
        artifacts:
          - type: zip
            url: https://files.example.com/lockstep-publish-connector-0.3.0.zip
