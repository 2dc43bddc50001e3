# Neo4j with the plugin, Neo4j Browser at http://localhost:7474, and a worker beside it:
#   NEO4J_PASSWORD=... docker compose -f docker/compose.yaml up --build
name: tspmg

services:
  neo4j:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: neo4j
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of at least 8 characters, without a slash}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://127.0.0.1:7474"]
      interval: 5s
      timeout: 5s
      start_period: 90s

  worker:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: ["worker"] # add the worker's options here
    init: true
    restart: unless-stopped
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of at least 8 characters, without a slash}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      neo4j:
        condition: service_healthy

volumes:
  data:
