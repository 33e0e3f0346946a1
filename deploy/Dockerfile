# Build from the repository's root: docker build -f deploy/Dockerfile -t fairpanel .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY aggregator aggregator
COPY plugin plugin
RUN python -m venv /opt/fairpanel \
    && /opt/fairpanel/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home fairpanel \
    && install -d -o fairpanel -g fairpanel -m 700 /data
COPY --from=build /opt/fairpanel /opt/fairpanel
ENV PATH=/opt/fairpanel/bin:$PATH \
    FAIRPANEL_DATA_DIR=/data \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8090
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8090/health')"]
CMD ["fairpanel", "web", "--host", "0.0.0.0"]
