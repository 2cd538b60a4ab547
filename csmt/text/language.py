"""What csmt knows of a language's spelling: its letter case and its normal form."""

import re
import unicodedata

from csmt.errors import CsmtError
from csmt.text.language_names import CODES

_DOTLESS_I = {"tr", "az", "crh", "gag"}
# Controls, soft hyphens, bidi marks, BOMs, lone surrogates and tatweel. The joiners U+200C and U+200D spell words.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u0640\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_SHORT_VOWELS = re.compile("[\u064b-\u0652\u0670]")
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")


def primary_code(name: str) -> str:
    """`tr` for `tr-TR`, `tur` or `Turkish`."""
    primary = re.split("[-_]", name.lower())[0]
    return CODES.get(primary, primary)


class Language:
    """Any code is accepted; a region or script after it (`tr-TR`) is ignored."""

    def __init__(self, code: str) -> None:
        if not re.fullmatch(r"[A-Za-z][\w-]*", code):
            raise CsmtError(f"{code!r} is not a language code such as tr, ar or en")
        self.code = primary_code(code)
        self._has_dotless_i = self.code in _DOTLESS_I

    def normalize(self, text: str) -> str:
        """One spelling for text that reads the same."""
        if text.isascii() and text.isprintable():
            return text
        text = _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text).replace("\u200b", " "))
        return _CURLY_APOSTROPHE.sub("'", text) if self.code == "tr" else text

    def normalize_source(self, text: str) -> str:
        """`normalize`, also dropping distinctions that a translation does not depend on."""
        text = self.normalize(text)
        if "’" in text:
            text = _CURLY_APOSTROPHE.sub("'", text)
        return _SHORT_VOWELS.sub("", text) if self.code == "ar" else text

    def lower(self, text: str) -> str:
        if self._has_dotless_i:
            text = text.replace("I", "ı")
        return text.replace("İ", "i").lower().replace("i\u0307", "i")

    def capitalize(self, word: str) -> str:
        first = "İ" if self._has_dotless_i and word[:1] == "i" else word[:1].title()
        return first + word[1:]
