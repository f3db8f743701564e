"""The real settings, on a scratch data folder and with a fast password hash."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="ringhunt-test-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ["RINGHUNT_DATA"] = _scratch

from gameserver.settings import *  # noqa: E402, F403
from gameserver.settings import DATA_DIR, DATABASES, STATIC_ROOT  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in production: threads cannot share an in-memory database safely.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    DATABASES["default"]["TEST"] = {"NAME": f"ringhunt_test_{os.getpid()}"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Tests in this process run owed work themselves. Those that need workers start real ones.
CELERY_BROKER_URL = "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
STATIC_ROOT.mkdir()
WHITENOISE_USE_FINDERS = True
