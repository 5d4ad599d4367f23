# The campaign image. From the project's root:
#
#   docker build -f ci/Dockerfile -t trine .
#   docker run --rm --network none --user "$(id -u)" -v "$PWD/night:/night" trine corpus 8h report
#
# The base needs Python 3.11 or later with pip, and either gcc or apt-get.
ARG BASE=python:3.12-slim-bookworm
FROM ${BASE}

RUN command -v gcc >/dev/null || { \
      apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
      && rm -rf /var/lib/apt/lists/*; }

COPY pyproject.toml README.md /src/
COPY backend /src/backend
COPY oracles /src/oracles
COPY fuzz /src/fuzz
RUN python3 -m pip install --no-cache-dir /src && rm -rf /src && mkdir -m 1777 /night
COPY ci/nightly /usr/local/bin/trine-nightly

USER 65534
WORKDIR /night
ENTRYPOINT ["trine-nightly"]
