"""Settings come from the environment; docs/operators.md lists the variables."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import SimpleLazyObject


def _variable(name: str, default: str = "") -> str:
    """An empty variable counts as unset, since that is how Compose and `.env` files leave one."""
    return os.environ.get(name, "").strip() or default


def _address(name: str, example: str, *schemes: str) -> str:
    address = _variable(name).rstrip("/")
    if address and urlsplit(address).scheme not in schemes:
        raise ImproperlyConfigured(f"{name} must be an address such as {example}")
    # A / or ? in the password ends the host early, and a later error would print the password.
    if re.match(r"[^/]*//[^/?@]*:(?!\d*/[^@]*\?)[^/?@]*[/?].*@", address):
        raise ImproperlyConfigured(f"In the password of {name}, write / as %2F and ? as %3F")
    return address


def _rate(name: str, default: str) -> str:
    rate = _variable(name, default).lower()
    if not re.fullmatch(r"[1-9]\d*/(second|minute|hour|day)", rate):
        raise ImproperlyConfigured(f"{name} must be a rate such as {default}")
    return rate


FRONTEND_DIR = Path(__file__).resolve().parents[1] / "frontend"
DATA_DIR = Path(_variable("RINGHUNT_DATA", "ringhunt-data")).expanduser().resolve()


def _stored_secret_key() -> str:
    path = DATA_DIR / "secret-key"
    if not path.exists():
        # Linking a finished file means that processes starting together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(50), file=draft, flush=True)
            path.hardlink_to(draft.name)
    return path.read_text().strip()


SECRET_KEY = _variable("SECRET_KEY") or SimpleLazyObject(_stored_secret_key)
DEBUG = False

# Links in mail are built on this address, never on a request's Host header.
SITE_URL = _address("RINGHUNT_URL", "https://ringhunt.example.org", "http", "https").lower()
if urlsplit(SITE_URL).path:
    raise ImproperlyConfigured("RINGHUNT_URL must have no path: Ringhunt needs a host of its own")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS += _variable("ALLOWED_HOSTS").replace(",", " ").split()
if SITE_URL:
    ALLOWED_HOSTS.append(re.sub(r":\d+$", "", urlsplit(SITE_URL).netloc))
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
elif _listen := _variable("RINGHUNT_LISTEN"):  # Where Compose publishes the site: [HOST:]PORT.
    _host = _listen.rpartition(":")[0]
    if _host in ("", "0.0.0.0", "[::]"):
        ALLOWED_HOSTS.append("*")  # As with `up --host 0.0.0.0`.
    else:
        ALLOWED_HOSTS.append(_host)
        SITE_URL = f"http://{_listen}"

# Ringhunt does not speak TLS itself, so an https address means that one proxy stands before it.
BEHIND_TLS_PROXY = SITE_URL.startswith("https://")
if BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "gameserver.operations.apps.StaticFilesConfig",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "gameserver.accounts",
    "gameserver.jobs",
    "gameserver.questions",
    "gameserver.cells",
    "gameserver.slides",
    "gameserver.machine",
    "gameserver.game",
    "gameserver.diagnosis",
    "gameserver.consensus",
    "gameserver.stages",
    "gameserver.projects",
    "gameserver.reports",
    "gameserver.simulation",
    "gameserver.console",
    "gameserver.operations",
]
MIDDLEWARE = [
    "gameserver.operations.middleware.monitor_by_any_name",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "gameserver.operations.middleware.forbid_caching",
    "gameserver.operations.middleware.require_length",
    "gameserver.operations.limits.refuse_large_requests",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "gameserver.operations.middleware.LanguageMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "gameserver.operations.sent_forms.act_once",
    "gameserver.accounts.access.AccessMiddleware",
    "axes.middleware.AxesMiddleware",
    "gameserver.reports.vanishing.VanishingSlides",
]
ROOT_URLCONF = "gameserver.urls"
WSGI_APPLICATION = "gameserver.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# Database

DATABASES: dict[str, dict[str, Any]]
if _url := _address("DATABASE_URL", "postgres://host/name", "postgres", "postgresql", "sqlite"):
    DATABASES = {"default": environ.Env.db_url_config(_url)}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "ringhunt.sqlite3"}
    }
if DATABASES["default"]["ENGINE"].endswith("postgresql"):
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        # The planner's defaults suit spinning disks and long queries. With them it reads a whole
        # table for one slide's rows, and compiles statements that would take a millisecond.
        # And it would plan some of `sql.statements` anew for every call.
        "options": "-c random_page_cost=1.1 -c jit=off -c plan_cache_mode=force_generic_plan",
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that later writes fails at once if another writer got in first.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL: an acknowledged vote survives a power cut. secure_delete: erased pixels are gone.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Workers

REDIS_URL = _address("REDIS_URL", "redis://host/0", "redis", "rediss", "redis+socket")
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
if REDIS_URL.startswith("rediss:"):
    # Left alone, kombu accepts any certificate. Options in the address, such as `ssl_ca_certs`,
    # replace these, and redis-py then checks by default.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
_REDIS_OPTIONS = {
    # Without these three, a frozen Redis blocks a request for over a minute.
    "socket_timeout": 1,
    "socket_connect_timeout": 1,
    "max_retries": 0,
    # Messages are only hints, so Redis need not track them. When it does, kombu 5.7 crashes a
    # worker that loses Redis with messages in hand.
    "ack_emulation": False,
}
CELERY_BROKER_TRANSPORT_OPTIONS = _REDIS_OPTIONS if REDIS_URL else {"polling_interval": 0.05}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Moot, but warns if unset.
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "fusion"
CELERY_WORKER_ENABLE_REMOTE_CONTROL = bool(REDIS_URL)  # For `celery inspect ping`.
CELERY_DB_REUSE_MAX = 1000  # Otherwise every task opens a database connection of its own.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# Files

MEDIA_ROOT = DATA_DIR / "files"
STATIC_ROOT = DATA_DIR / "static"
STATIC_URL = "/static/"
STATICFILES_DIRS = [FRONTEND_DIR / "static"]
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "gameserver.slides.storage.DurableFileSystemStorage"},
    "staticfiles": {"BACKEND": "gameserver.operations.static.GzippedStaticFilesStorage"},
}
if _url := _address("S3_URL", "https://host/bucket", "http", "https"):
    # The keys come from boto3's usual variables.
    if not urlsplit(_url).path:
        raise ImproperlyConfigured("S3_URL must end with the bucket's name: https://host/bucket")
    _endpoint, _, _bucket = _url.rpartition("/")
    STORAGES["default"] = {
        "BACKEND": "gameserver.operations.s3.BucketStorage",
        "OPTIONS": {"endpoint_url": _endpoint, "bucket_name": _bucket},
    }
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
MAX_REQUEST_BYTES = 1024**3

# Signing in

AUTH_USER_MODEL = "accounts.User"
SESSION_ENGINE = "gameserver.accounts.sessions"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "gameserver.accounts.sessions.Backend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "landing"
LOGOUT_REDIRECT_URL = "/"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By name and address together: a classroom shares an address, and nicknames are public.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "gameserver.accounts.lockout.attempted_name"
AXES_LOCKOUT_CALLABLE = "gameserver.accounts.lockout.locked_out"
AXES_CLIENT_IP_CALLABLE = "gameserver.accounts.rates.client_address"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True

SENDS_MAIL = bool(_variable("EMAIL_URL"))
if SENDS_MAIL:
    _url = _address("EMAIL_URL", "smtp+tls://user:password@host:587", *environ.Env.EMAIL_SCHEMES)
    _mail = environ.Env.email_url_config(_url)
    if _mail["EMAIL_PORT"] == 465:  # A server there expects TLS at once, and never STARTTLS.
        _mail |= {"EMAIL_USE_SSL": True, "EMAIL_USE_TLS": False}
    globals().update(_mail)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = _variable("EMAIL_FROM", "ringhunt@localhost")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "gameserver.accounts.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["gameserver.accounts.access.Nobody"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["gameserver.rest.limits.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "gameserver.rest.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "gameserver.rest.schema.AutoSchema",
    "EXCEPTION_HANDLER": "gameserver.rest.http.handle_exception",
    "NUM_PROXIES": int(BEHIND_TLS_PROXY),
    "DEFAULT_THROTTLE_RATES": {
        "sign_up": _rate("SIGN_UP_RATE", "500/hour"),
        "reset": "60/hour",
        "upload": _rate("UPLOAD_RATE", "1200/minute"),
    },
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Ringhunt API",
    "DESCRIPTION": "Upload slides, play frames and read diagnoses.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["gameserver.accounts.access.Anyone"],
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Enums stay inline, so that two apps may each have a field called `state`.
    "POSTPROCESSING_HOOKS": [],
}

# Language and time

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fr", "Français")]
LOCALE_PATHS = [FRONTEND_DIR / "locale"]
TIME_ZONE = _variable("TIME_ZONE", "UTC")

_level = _variable("LOG_LEVEL", "WARNING").upper()
if _level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("LOG_LEVEL must be one of DEBUG, INFO, WARNING and ERROR")
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "gameserver.operations.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": _level},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "botocore": {"level": "WARNING"},  # Its debugging lines hold keys and bodies.
        "waitress.queue": {"level": "ERROR"},
    },
}
