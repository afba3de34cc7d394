# From the repository's root: docker build -f deploy/Dockerfile -t clicklens .
# The API:
#   docker run -p 127.0.0.1:8000:8000 -e CLICKLENS_API_TOKEN -v "$PWD/data:/workspace:ro" clicklens
# The schedule and its UI:
#   docker run -p 127.0.0.1:4200:4200 -e PREFECT_SERVER_API_AUTH_STRING -v "$PWD/data:/workspace" \
#     clicklens serve --host 0.0.0.0
FROM python:3.11-slim

# OpenMP, for the compiled kernels.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY src /source/src
COPY config /source/config
COPY flows /source/flows
COPY sql /source/sql
COPY tasks /source/tasks
RUN pip install --no-cache-dir -c /source/constraints.txt /source && rm -rf /source

RUN useradd --create-home --uid 1000 clicklens && install -d -o clicklens /workspace
USER clicklens
ENV CLICKLENS_WORKSPACE=/workspace
VOLUME /workspace
EXPOSE 8000 4200

ENTRYPOINT ["clicklens"]
CMD ["api", "--host", "0.0.0.0"]
