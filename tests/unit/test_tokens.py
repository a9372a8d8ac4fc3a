import time

import pytest

from taskflow.domain.errors import Unauthenticated
from taskflow.infrastructure.security import JwtTokens


def test_a_token_that_was_read_before_still_expires(monkeypatch):
    tokens = JwtTokens("k" * 32)
    token = tokens.issue("7", 3, 60)
    assert tokens.read(token) == ("7", 3)
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Unauthenticated, match="expired"):
        tokens.read(token)
