"""A real Redis, with no worker and behind TLS."""

import pytest
import redis

from harness.services import Redis
from harness.sites import Site

INSIDE = "tests.operations.inside"


@pytest.fixture(scope="module")
def secure(program):
    program("redis-server")
    with Redis(tls=True) as server:
        yield server


def test_with_no_worker_the_queues_stop_growing_and_still_name_what_is_owed(program, tmp_path):
    program("redis-server")
    with Redis() as server, Site(tmp_path, REDIS_URL=server.url) as site:
        site.call(f"{INSIDE}.command", "migrate")
        site.call(f"{INSIDE}.sweep_with_work_owed", 50)  # 1,000 messages, were none dropped.
        with redis.Redis.from_url(server.url) as client:
            assert 20 <= client.llen("vision") < 300


@pytest.mark.parametrize(
    ("address", "is_used"),
    [
        ("rediss://localhost:{port}/0", False),
        ("rediss://localhost:{port}/0?ssl_ca_certs={certificate}", True),
        ("rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}", False),
    ],
    ids=["unknown authority", "trusted", "another name"],
)
def test_redis_over_tls_is_used_only_with_a_trusted_certificate(secure, tmp_path, address, is_used):
    with Site(tmp_path, REDIS_URL=address.format_map(vars(secure))) as site:
        assert site.call(f"{INSIDE}.can_publish") == is_used
