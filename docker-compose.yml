# One Elasticsearch node for development, at http://127.0.0.1:9200: docker compose up --wait
# The service beside it, at http://127.0.0.1:8000: TAGREC_TOKEN=... docker compose up --wait tagrec
services:
  elasticsearch:
    image: elasticsearch:8.19.21
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - "127.0.0.1:9200:9200" # Security is off, so keep it on loopback.
    volumes:
      - data:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s"]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 60s

  tagrec:
    build: .
    profiles: [serve] # It needs a token, so it starts only when it is named.
    environment:
      TAGREC_STORE: http://elasticsearch:9200
      TAGREC_TOKEN: ${TAGREC_TOKEN:-}
      TAGREC_SUGGEST_TOKEN: ${TAGREC_SUGGEST_TOKEN:-}
      TAGREC_WORKERS: ${TAGREC_WORKERS:-2}
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - cache:/data
    depends_on:
      elasticsearch:
        condition: service_healthy
    init: true
    stop_grace_period: 30s # Calls in progress get 20 seconds to finish.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  cache:
  data:
