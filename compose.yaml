# POSTGRES_PASSWORD=... docker compose up. The first start logs the admin's sign-in.
services:
  feedloom:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8000:8000
    environment:
      DATABASE_URL: postgresql://feedloom@database/feedloom
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    env_file:
      - path: feedloom.env # any other settings
        required: false
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: feedloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=feedloom]
      interval: 5s
      retries: 12

volumes:
  database:
