import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow.domain.attempts import Ending, Outcome
from taskflow.domain.documents import YEAR_MS
from taskflow.domain.retry import RetryOptions, RetryPolicy
from taskflow.domain.runs import RunStatus
from taskflow.domain.settlement import Claim, decide

delays = st.integers(0, 10 * YEAR_MS)
failures = st.integers(1, 1_000_000)
chances = st.floats(0, 1, exclude_max=True)
unsuccessful = st.sampled_from(
    [Outcome.FAILED, Outcome.TIMED_OUT, Outcome.LOST, Outcome.INTERRUPTED]
)


def policies(**fixed):
    parts = {
        "max_attempts": st.integers(1, 8),
        "backoff": st.sampled_from(["fixed", "exponential"]),
        "delay_ms": delays,
        "factor": st.floats(1, 100),
        "max_delay_ms": delays,
        "jitter": st.floats(0, 1),
    }
    return st.builds(RetryPolicy, **parts | fixed)


def claim(spent=0):
    return Claim(1, spent + 1, spent, False, 1, "default", "null", None)


@given(policies(), failures, chances, st.none() | st.floats())
def test_no_wait_is_negative_or_past_the_cap(policy, spent, chance, asked):
    assert 0 <= policy.delay_after(spent, chance, asked) <= policy.max_delay_ms


@given(policies(), failures)
def test_waits_never_shrink(policy, spent):
    assert policy.delay_after(spent, 0) <= policy.delay_after(spent + 1, 0)


@given(policies(), failures, chances)
def test_jitter_stays_within_its_share(policy, spent, chance):
    plain = policy.delay_after(spent, 0)
    assert abs(policy.delay_after(spent, chance) - plain) <= plain * policy.jitter + 2


@given(policies(backoff=st.just("fixed")), failures)
def test_fixed_backoff_ignores_the_count(policy, spent):
    assert policy.delay_after(spent, 0) == min(policy.delay_ms, policy.max_delay_ms)


def test_the_default_doubles_from_a_second_up_to_an_hour():
    waits = [RetryPolicy().delay_after(spent, 0) for spent in (1, 2, 3, 12, 13, 1_000_000)]
    assert waits == [1000, 2000, 4000, 2_048_000, 3_600_000, 3_600_000]


def test_runs_at_the_cap_still_spread_out():
    assert len({RetryPolicy().delay_after(50, chance) for chance in (0.1, 0.5, 0.9)}) == 3


@pytest.mark.parametrize(("asked", "wait"), [(1, 1000), (5000, 5000), (10 * YEAR_MS, 3_600_000)])
def test_a_handler_may_lengthen_the_wait_up_to_the_cap(asked, wait):
    assert RetryPolicy().delay_after(1, 0, asked) == wait


def test_only_a_chosen_cap_shortens_a_chosen_delay():
    day = 86_400_000
    assert RetryPolicy().updated(RetryOptions(delay_ms=day)).delay_after(1, 0) == day
    assert RetryPolicy().updated(RetryOptions(delay_ms=day, max_delay_ms=5)).delay_after(1, 0) == 5


@given(policies(max_attempts=st.integers(2, 8)), st.lists(st.tuples(unsuccessful, st.booleans())))
def test_a_run_is_dead_lettered_exactly_when_its_budget_is_spent(policy, history):
    spent = counted = 0
    for outcome, excused in history:
        settlement = decide(claim(spent), Ending(outcome), policy, 1.0, excused=excused)
        counted += not excused and outcome is not Outcome.INTERRUPTED
        if counted == policy.max_attempts:
            assert settlement.status is RunStatus.DEAD_LETTERED
            break
        spent += settlement.spends_attempt
        assert (settlement.status, spent) == (RunStatus.RETRYING, counted)
        assert settlement.delay_ms <= policy.max_delay_ms


@given(policies(max_attempts=st.just(1)), unsuccessful, st.booleans())
def test_a_single_attempt_is_never_repeated(policy, outcome, excused):
    settlement = decide(claim(), Ending(outcome), policy, None, excused=excused)
    assert settlement.status is RunStatus.DEAD_LETTERED


@given(policies(), st.integers(0, 10))
def test_success_cancellation_and_a_permanent_error_are_final(policy, spent):
    def status(ending):
        return decide(claim(spent), ending, policy, 1.0).status

    assert status(Ending(Outcome.SUCCEEDED)) is RunStatus.SUCCEEDED
    assert status(Ending(Outcome.CANCELLED)) is RunStatus.CANCELLED
    assert status(Ending(Outcome.FAILED, permanent=True)) is RunStatus.DEAD_LETTERED


@given(unsuccessful)
def test_only_the_handlers_own_failures_back_off(outcome):
    settlement = decide(claim(), Ending(outcome), RetryPolicy(jitter=0), 1.0)
    assert settlement.delay_ms == (1000 if outcome in (Outcome.FAILED, Outcome.TIMED_OUT) else 0)
