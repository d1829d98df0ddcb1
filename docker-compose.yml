# A source, two targets, Kafka, Confluent's Schema Registry and a worker, for trying Lockstep out.
# Its passwords are public, and its ports are on loopback. See docs/reference/deployment.md.
#
#   mvn -q -DskipTests package && docker compose up -d
name: lockstep

x-mysql: &mysql
  image: mysql:8.4.2
  environment:
    MYSQL_ROOT_PASSWORD: root
  healthcheck:
    # Over TCP, which the image opens only after its init scripts have run.
    test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
    interval: 3s
    retries: 60

x-target: &target
  <<: *mysql
  volumes:
    - ./config/compose/target.sql:/docker-entrypoint-initdb.d/target.sql:ro

services:
  source:
    <<: *mysql
    command: [--gtid-mode=ON, --enforce-gtid-consistency=ON, --binlog-row-metadata=FULL]
    ports: ["127.0.0.1:3306:3306"]
    volumes:
      - ./config/compose/source.sql:/docker-entrypoint-initdb.d/source.sql:ro

  target-a:
    <<: *target
    command: [--server-id=2]
    ports: ["127.0.0.1:3307:3306"]

  target-b:
    <<: *target
    command: [--server-id=3]
    ports: ["127.0.0.1:3308:3306"]

  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A sink that starts before the source must not create the stream's topic by reading it.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 30s
      retries: 20

  schema-registry:
    image: confluentinc/cp-schema-registry:7.9.0
    depends_on:
      kafka: {condition: service_healthy}
    ports: ["127.0.0.1:8081:8081"]
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8081/subjects"]
      interval: 3s
      retries: 60

  connect:
    image: apache/kafka:4.4.0
    command: [/opt/kafka/bin/connect-distributed.sh, /etc/lockstep/worker.properties]
    depends_on:
      kafka: {condition: service_healthy}
    ports: ["127.0.0.1:8083:8083"]
    volumes:
      - ./config/compose/worker.properties:/etc/lockstep/worker.properties:ro
      - ./source-connector/target/plugin/lockstep-source-connector:/opt/lockstep/plugins/source:ro
      - ./sink-connector/target/plugin/lockstep-sink-connector:/opt/lockstep/plugins/sink:ro
      - ./publish-connector/target/plugin/lockstep-publish-connector:/opt/lockstep/plugins/publish:ro
      - ./avro-converter/target/plugin/lockstep-avro-converter:/opt/lockstep/plugins/avro:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8083/health"]
      interval: 3s
      retries: 60

  register:
    image: curlimages/curl:8.11.1
    entrypoint: [sh, /etc/lockstep/register.sh]
    depends_on:
      source: {condition: service_healthy}
      target-a: {condition: service_healthy}
      target-b: {condition: service_healthy}
      schema-registry: {condition: service_healthy}
      connect: {condition: service_healthy}
    volumes:
      - ./config/compose:/etc/lockstep:ro
