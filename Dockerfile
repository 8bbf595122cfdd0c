# The HTTP service. docs/reference/service.md says how to run it.
FROM python:3.12-slim AS build
# Add `meaning` for a store that has an encoder.
ARG EXTRAS=serve,opensearch
COPY . /source
RUN python -m venv /opt/tagrec && /opt/tagrec/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.12-slim
# LightGBM loads the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 --mode 700 /data \
    && useradd --uid 10001 --home-dir /data --no-create-home tagrec
COPY --from=build /opt/tagrec /opt/tagrec
ENV PATH=/opt/tagrec/bin:$PATH TAGREC_STORE=/data/tagrec.db
USER 10001:10001
# The embedded store, the item graph's cache and any encoder are kept here.
VOLUME /data
WORKDIR /data
EXPOSE 8000
# The first start on a large store builds the item graph.
HEALTHCHECK --interval=10s --timeout=5s --start-period=3m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tagrec-es"]
# With this host the service does not start unless TAGREC_TOKEN is set.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
