"""What a name that others will see may hold."""

import re
import unicodedata

_JOINERS = "\u200c\u200d"
_HIDDEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
# A flag such as Scotland's is spelt in format characters, and stays whole.
_CHARACTER = re.compile("\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f|.", re.DOTALL)
_WORD = re.compile(r"\S+")
# Letters, symbols and reserved code points that are drawn as nothing.
_BLANK = re.compile("[\u115f\u1160\u2065\u2800\u3164\uffa0\ufff0-\ufff8\U0001d159\U000e0000-\U000e0fff]")


def clean_name(name: str) -> str:
    """Without control, format and direction characters or outer space; empty if nothing in it is visible.

    The joiners inside a word or an emoji stay.
    """
    kept = "".join(character for character in _CHARACTER.findall(name) if not _is_hidden(character[0]))
    kept = _WORD.sub(lambda word: word[0].strip(_JOINERS), kept).strip()
    return kept if any(map(_is_visible, kept)) else ""


def _is_hidden(character: str) -> bool:
    return unicodedata.category(character) in _HIDDEN_CATEGORIES and character not in _JOINERS


def _is_visible(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] not in "MZ" and category != "Cf" and not _BLANK.match(character)
