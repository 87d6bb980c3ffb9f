# One Elasticsearch node for sigterms, reachable from this machine only.
# To have it ask for a password, export ELASTIC_PASSWORD first. sigterms reads the same variable.
name: sigterms

services:
  elasticsearch:
    image: elasticsearch:9.5.3
    environment:
      - cluster.name=sigterms # How `sigterms index` knows that the cluster is meant for it.
      - discovery.type=single-node
      - ES_JAVA_OPTS=-Xms${SIGTERMS_HEAP:-1g} -Xmx${SIGTERMS_HEAP:-1g}
      - xpack.ml.enabled=false
      - xpack.security.http.ssl.enabled=false
      - ELASTIC_PASSWORD
      # Compose has no "else". With a password the second line of each pair overrides the first;
      # without one it sets a variable that nothing reads.
      - xpack.security.enabled=false
      - ${ELASTIC_PASSWORD:+xpack.security.}enabled=true
      # An open node has data of its own, so it never serves what was stored behind a password.
      - path.data=/usr/share/elasticsearch/data/open
      - ${ELASTIC_PASSWORD:+path.}data=/usr/share/elasticsearch/data
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - indexes:/usr/share/elasticsearch/data
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          curl --fail --silent --user "elastic:$${ELASTIC_PASSWORD:-}"
          "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=2s"
      interval: 5s
      timeout: 5s
      retries: 5
      start_period: 120s

volumes:
  indexes:
