import re

import httpx
import pytest


@pytest.fixture
def http(dashboard, site):
    with httpx.Client(base_url=site, trust_env=False) as client:
        yield client


def test_any_page_gets_the_app_with_a_strict_policy(http):
    index = http.get("/")
    policy = index.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert index.headers["cache-control"] == "no-cache"
    for path in ("/runs/1", "/jobs/report.daily", "/.sources", "/%2e%2e/dashboard.py"):
        assert http.get(path).text == index.text
    assert http.head("/").status_code == 200
    assert http.get("/", headers={"If-None-Match": index.headers["etag"]}).status_code == 304


def test_assets_are_compressed_on_request_and_cached_for_good(http):
    path = re.search(r'/assets/[^"]+\.js', http.get("/").text)[0]
    packed, plain = http.get(path), http.get(path, headers={"Accept-Encoding": "identity"})
    assert packed.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert packed.content == plain.content
    assert "immutable" in plain.headers["cache-control"]


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/api/v1/nope"), ("POST", "/api/v2"), ("GET", "/assets/gone.js"), ("POST", "/runs")],
)
def test_what_is_no_page_is_still_a_problem(http, method, path):
    answer = http.request(method, path)
    assert (answer.status_code, answer.headers["content-type"]) == (404, "application/problem+json")
