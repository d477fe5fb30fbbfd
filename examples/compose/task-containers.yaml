# On top of compose.yaml: each task runs in a container of its own, beside minilake's.
services:
  minilake:
    build:
      # It has the jars, which each task's container is given.
      target: full
    environment:
      MINILAKE_JOB_EXECUTOR: docker
    # This hands the container control of the engine, and so of this machine.
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
    group_add: ["${DOCKER_GID:?set it to the group that owns the engine's socket}"]
