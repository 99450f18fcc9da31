FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/feedloom && /opt/feedloom/bin/pip install --requirement requirements.txt
COPY . .
RUN /opt/feedloom/bin/pip install --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 feedloom && install -d -o feedloom -m 700 /data
COPY --from=build /opt/feedloom /opt/feedloom
ENV PATH=/opt/feedloom/bin:$PATH PORT=8000 DATABASE_URL=sqlite:////data/feedloom.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s CMD ["python", "-c", "import http.client, os; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); server.request('GET', '/healthz'); raise SystemExit(server.getresponse().status != 200)"]
CMD ["feedloom", "serve", "--host", "0.0.0.0"]
