import json
import random
from urllib.parse import quote, quote_plus

import pytest

from taskflow.domain.masking import Masker

VALUE = 'p@ss/wörd "one"\nline two'


@pytest.mark.parametrize(
    "form",
    [
        VALUE,
        VALUE.replace("\n", "\r\n"),
        json.dumps(VALUE)[1:-1],
        json.dumps(VALUE, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        quote(VALUE, safe=""),
        quote_plus(VALUE),
    ],
)
def test_a_value_is_masked_in_the_forms_that_it_comes_back_in(form):
    masker = Masker([VALUE + "\n"])
    assert masker.mask(f"<{form}>") == "<********>"
    assert "".join(map(masker.feed, f"<{form}>")) == "<********>"


def test_no_part_of_overlapping_values_shows():
    assert Masker(["abcd", "cdef", "bc"]).mask("-abcdef-") == "-********-"


def test_only_a_possible_start_is_held_back():
    masker = Masker(["secret"])
    assert masker.feed("a secret") == "a ********"
    assert masker.feed(" in a sec") == " in a "
    assert masker.feed("ond, or a se") == "second, or a "
    assert masker.finish() == "se"


def test_blank_values_mask_nothing():
    assert Masker(["", " \n"]).feed("a \nb") == "a \nb"


def test_a_stream_is_masked_like_the_whole_wherever_it_is_cut():
    chance = random.Random(1)

    def word(longest):
        return "".join(chance.choices("abc", k=chance.randint(1, longest)))

    for _ in range(2000):
        values, chunks = [word(5), word(5)], [word(6) for _ in range(6)]
        masker = Masker(values)
        shown = "".join(map(masker.feed, chunks)) + masker.finish()
        assert shown == masker.mask("".join(chunks))
        assert not any(value in shown for value in values)
