# One Elasticsearch node for development, at http://127.0.0.1:9200: docker compose up --wait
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

volumes:
  data:
