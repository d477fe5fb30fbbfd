# docker build --target slim --tag minilake:slim .    SQL, the REST API, the page and MCP
# docker build --target full --tag minilake:full .    Also jobs, notebooks and JupyterLab
#
# The logic is in docker/. tests/kit/test_image.py runs it, with the settings that it reads here.

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
# npm fetches DuckDB's library and builds the page.
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH MINILAKE_UI=require
WORKDIR /source
COPY . .
RUN cargo build --release --locked && docker/stage target/release/minilake /opt/minilake

FROM debian:bookworm-slim AS slim
# git is for Git folders.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 minilake \
    && install --directory --owner minilake --group minilake /data
COPY --from=build /opt/minilake /opt/minilake
ENV PATH=/opt/minilake/bin:$PATH \
    MINILAKE_BIND_HOST=0.0.0.0 \
    MINILAKE_DATA_DIR=/data
USER 1000:1000
WORKDIR /home/minilake
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s CMD ["minilake-health"]
ENTRYPOINT ["minilake"]

FROM slim AS full
USER root
# Spark's launcher calls `ps`.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps python3-venv \
    && rm -rf /var/lib/apt/lists/*
# The container is the boundary, so tasks run in it although the server listens beyond loopback.
ENV MINILAKE_SPARK_DIR=/opt/minilake/spark \
    MINILAKE_JOB_EXECUTOR=subprocess
RUN --mount=source=docker,target=/docker /docker/add-spark
USER 1000:1000
