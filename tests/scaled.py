"""Run a command with DATABASE_URL and REDIS_URL set to servers that last as long as it does."""

import os
import subprocess
import sys

from harness.services import Postgres, Redis

if __name__ == "__main__":
    with Postgres() as postgres, Redis() as redis:
        env = os.environ | {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        status = subprocess.call(sys.argv[1:], env=env)
    sys.exit(status)
