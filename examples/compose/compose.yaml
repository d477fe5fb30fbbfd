services:
  minilake:
    build:
      context: ../..
      target: slim
    # The other containers call it by this name, which the server would otherwise refuse.
    command: ["--allow-host", "minilake", "--persist"]
    # Whoever reaches the port is the administrator, so it is published to this machine alone.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  app:
    image: python:3.12-slim
    depends_on:
      minilake:
        condition: service_healthy
    environment:
      DATABRICKS_HOST: http://minilake:8000
      DATABRICKS_TOKEN: dev
    volumes: ["../quickstart.py:/quickstart.py:ro"]
    command: ["sh", "-c", "pip install --quiet databricks-sdk && python /quickstart.py"]

volumes:
  data:
