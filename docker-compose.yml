# docker compose up --build          See docs/reference/docker.md.
name: lurewatch

x-lurewatch: &lurewatch
  build:
    context: .
    args:
      TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-checks: &checks
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 2m

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # It rotates its files, which the default does not.

x-watch: &watch
  <<: [*lurewatch, *service]
  command: [watch, "${LUREWATCH_SOURCE:-kafka://kafka:9092}", --state, /state, --host, 0.0.0.0, --port, "8460"]
  ports: ["127.0.0.1:8460:8460"]
  volumes: ["state:/state"]
  stop_grace_period: 2m  # For the last checkpoint.
  depends_on:
    kafka: {condition: service_healthy}
    setup: {condition: service_completed_successfully}
  healthcheck:
    <<: *checks
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8460/readyz', timeout=5)"]

x-settings: &settings
  LUREWATCH_ALERTMANAGER_URL: http://alertmanager:9093
  LUREWATCH_CONSOLE_URL: ${LUREWATCH_CONSOLE_URL:-http://127.0.0.1:8460}
  # Passed on when they are set in the shell or in .env.
  LUREWATCH_MAX_ACCOUNTS:
  LUREWATCH_RETENTION_DAYS:
  LUREWATCH_DAILY_BUDGET:
  LUREWATCH_WEBHOOK_URL:
  LUREWATCH_WEBHOOK_SECRET:
  LUREWATCH_MASTODON_TOKEN:
  LUREWATCH_BLUESKY_PROFILES_URL:

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9095
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,HOST://kafka:9094,CONTROLLER://kafka:9095
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]

  setup:
    <<: *lurewatch
    entrypoint: [sh, /etc/lurewatch/setup.sh]
    command: [/state, /secrets/prometheus/secret, /secrets/grafana/password]
    network_mode: none
    volumes:
      - ./deploy/setup.sh:/etc/lurewatch/setup.sh:ro
      - state:/state
      - prometheus-secret:/secrets/prometheus
      - grafana-secret:/secrets/grafana

  lurewatch:
    <<: *watch
    environment: {<<: *settings, LUREWATCH_DEVICE: cpu}

  # In place of the one above: docker compose --profile gpu up --scale lurewatch=0
  lurewatch-gpu:
    <<: *watch
    profiles: [gpu]
    environment: {<<: *settings, LUREWATCH_DEVICE: cuda}
    networks:
      default: {aliases: [lurewatch]}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  feed:
    <<: *lurewatch
    entrypoint: [sh, /etc/lurewatch/feed.sh]
    command: [/demo, "kafka://kafka:9092"]
    environment:
      DEMO_WORLD: ${DEMO_WORLD:---accounts 5000 --events 300000 --days 28}
      DEMO_SPEED: ${DEMO_SPEED:-1000}
    volumes:
      - ./deploy/feed.sh:/etc/lurewatch/feed.sh:ro
      - demo:/demo
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.listen-address=0.0.0.0:9090
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/prometheus:/etc/prometheus/rules:ro
      - prometheus-secret:/secrets/prometheus:ro
      - prometheus:/prometheus
    depends_on:
      setup: {condition: service_completed_successfully}
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=0.0.0.0:9093
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./deploy/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/moderators.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./monitoring/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana-secret:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    depends_on:
      setup: {condition: service_completed_successfully}
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  state:
  demo:
  prometheus:
  alertmanager:
  grafana:
  prometheus-secret:
  grafana-secret:
