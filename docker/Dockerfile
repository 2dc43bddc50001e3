# A worker, and a Neo4j with the plugin. From the top of the repository:
#   docker build -f docker/Dockerfile -t tspmg-worker .
#   docker build -f docker/Dockerfile -t tspmg-neo4j --target neo4j .
FROM python:3.13-slim AS package
RUN --mount=type=bind,target=/source pip install --no-cache-dir /source

FROM package AS plugin
RUN apt-get update && apt-get install --yes --no-install-recommends default-jre-headless
RUN tspmg plugin --into /built

FROM neo4j:5.26.30-community AS neo4j
COPY --from=plugin /built/tspmg.jar /var/lib/neo4j/plugins/

FROM package AS worker
RUN useradd --create-home --uid 10001 worker
USER 10001

# The address and the password come from NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD.
ENTRYPOINT ["tspmg"]
CMD ["worker"]

HEALTHCHECK --interval=30s --timeout=15s --start-period=30s \
    CMD ["python", "-c", "import tspmg_neo4j; tspmg_neo4j.connect().close()"]
