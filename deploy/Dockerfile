# From the repository's root: docker build -f deploy/Dockerfile -t astragal .

FROM python:3.13-slim AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
WORKDIR /src
ENV UV_PROJECT_ENVIRONMENT=/opt/astragal UV_PYTHON=python3.13 UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --locked --no-dev --extra postgres --no-install-project
COPY server server
COPY client client
RUN uv sync --locked --no-dev --extra postgres --no-editable

FROM python:3.13-slim
COPY --from=build /opt/astragal /opt/astragal
# A private Redis would be wiped with the container, so the server refuses to start without REDIS_URL.
ENV PATH=/opt/astragal/bin:$PATH ASTRAGAL_HOST=0.0.0.0 PORT=8000 ASTRAGAL_REQUIRE_REDIS=1
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["astragal"]
CMD ["serve"]
