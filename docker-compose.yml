# The scaled set-up. docs/operators.md explains it. There is no default secret:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose build && docker compose run --rm prepare && docker compose up --detach
name: ringhunt

x-ringhunt: &ringhunt
  build:
    context: .
    args: {RINGHUNT_HEIC: "${RINGHUNT_HEIC:-}"}
  init: true
  restart: unless-stopped
  volumes: ["data:/data"]
  environment:
    DATABASE_URL: postgres://ringhunt@postgres/ringhunt
    # Apart from the address, so that the password may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    REDIS_URL: redis://redis/0
    RINGHUNT_LISTEN: ${RINGHUNT_LISTEN:-127.0.0.1:8000}
    # Passed on only if they are set.
    ALLOWED_HOSTS:
    AWS_ACCESS_KEY_ID:
    AWS_DEFAULT_REGION:
    AWS_SECRET_ACCESS_KEY:
    EMAIL_FROM:
    EMAIL_URL:
    LOG_LEVEL:
    RINGHUNT_URL:
    S3_URL:
    SECRET_KEY:
    SIGN_UP_RATE:
    TIME_ZONE:
    UPLOAD_RATE:
  depends_on:
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  # Migrates. On a first start it prints the admin's password, so Docker keeps no log of it:
  # `docker compose run --rm prepare` shows its output.
  prepare:
    <<: *ringhunt
    command: ringhunt prepare
    restart: "no"
    logging: {driver: none}
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  # Connections stay open from one frame of a player to their next.
  web:
    <<: *ringhunt
    command: >-
      gunicorn gameserver.wsgi --bind 0.0.0.0:8000 --workers 2 --threads 4 --timeout 300
      --keep-alive 30 --preload --no-control-socket
    ports: ["${RINGHUNT_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: python -c "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"
      interval: 15s

  fusion-worker:
    <<: *ringhunt
    command: >-
      celery -A gameserver.jobs worker --queues fusion --hostname fusion@%h
      --pool threads --concurrency 4 --without-gossip --without-mingle --without-heartbeat
    healthcheck:
      test: celery -A gameserver.jobs inspect ping --timeout 10 --destination fusion@$$(hostname)
      interval: 60s

  # Threads, because each task does its pixel work in a child process of its own.
  vision-worker:
    <<: *ringhunt
    command: >-
      celery -A gameserver.jobs worker --queues vision --hostname vision@%h
      --pool threads --concurrency 2 --without-gossip --without-mingle --without-heartbeat
    healthcheck:
      test: celery -A gameserver.jobs inspect ping --timeout 10 --destination vision@$$(hostname)
      interval: 60s

  scheduler:
    <<: *ringhunt
    command: ringhunt sweep --heartbeat /tmp/swept
    healthcheck:
      test: find /tmp/swept -mmin -1 | grep -q .

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ringhunt
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "ringhunt"]
      interval: 5s
      retries: 12

  # It holds only hints to wake a worker, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  data:
  postgres:
