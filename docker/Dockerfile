# A worker for the jobs in one Neo4j database. From the top of the repository:
#   docker build -f docker/Dockerfile -t tspmg-worker .
FROM python:3.13-slim

RUN --mount=type=bind,target=/source pip install --no-cache-dir /source
RUN useradd --create-home --uid 10001 worker
USER 10001

# The address and the password come from NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD.
ENTRYPOINT ["tspmg"]
CMD ["worker"]

HEALTHCHECK --interval=30s --timeout=15s --start-period=30s \
    CMD ["python", "-c", "import tspmg_neo4j; tspmg_neo4j.connect().close()"]
