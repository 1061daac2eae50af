import pytest
from hypothesis import given
from hypothesis import strategies as st

from astragal.game import clean_name

SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
PERSIAN = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
RAINBOW_FLAG = "\U0001f3f3\ufe0f\u200d\U0001f308"
NEWER_THAN_PYTHON = "\U0001faff"


@pytest.mark.parametrize("name", ["Ann Lee", "Zoe\u0308", SCOTLAND, PERSIAN, RAINBOW_FLAG, NEWER_THAN_PYTHON])
def test_real_names_are_kept(name):
    assert clean_name(name) == name


@pytest.mark.parametrize(
    "name", ["A\nn\x1bn\x85", "\u202eAnn\u2069", " \u200d Ann\u200c\u200b", "A\u2028n\xadn\U000e0067\ufeff"]
)
def test_what_is_hidden_is_dropped(name):
    assert clean_name(name) == "Ann"


@pytest.mark.parametrize("name", ["", "\u200b", "\xa0\u3000", "\u3164\u200d\u2800", "\ufe0f\u034f"])
def test_nothing_visible_is_no_name(name):
    assert clean_name(name) == ""


@given(st.text(f"a \n\u200b\u200d\ufe0f{SCOTLAND}"))
def test_a_stored_name_is_not_changed_by_loading_it_again(name):
    assert clean_name(clean_name(name)) == clean_name(name)
