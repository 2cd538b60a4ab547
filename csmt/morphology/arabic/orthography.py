"""Arabic spelling: its normal form, Buckwalter's transliteration, skeletons and romanisation."""

import re
import unicodedata

_ARABIC = "ءآأؤإئابةتثجحخدذرزسشصضطظعغـفقكلمنهوىي\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0670ٱپچڤگ"
_BUCKWALTER = "'|>&<}AbptvjHxd*rzs$SDTZEg_fqklmnhwYyFNKaui~o`{PJVG"
_TO_BUCKWALTER = str.maketrans(_ARABIC, _BUCKWALTER)
_FROM_BUCKWALTER = str.maketrans(_BUCKWALTER, _ARABIC)
_NOT_BUCKWALTER = re.compile(r"[ceBCILMOQRUWX\u0621-\u064a]|://|www\.|@")

_DIACRITICS = dict.fromkeys([0x640, *range(0x64B, 0x660), 0x670, *range(0x6D6, 0x6DD)])
_ALIFS = str.maketrans("آأإٱ", "اااا")
_DIGITS_AND_STOPS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹،؛؟٪٫٬۔٭", "01234567890123456789,;?%.,.*")
_NORMAL = _DIACRITICS | _ALIFS | _DIGITS_AND_STOPS | str.maketrans("یکھ", "يكه")
_VOWELS = dict.fromkeys(map(ord, "اويىةءؤئ"))

_SOUNDS = (
    "ا:a آ:a أ:a إ:i ٱ:a ء: ؤ:u ئ:i ب:b ة:a ت:t ث:th ج:j ح:h خ:kh د:d ذ:dh ر:r ز:z س:s ش:sh ص:s ض:d ط:t ظ:z ع:a "
    "غ:gh ف:f ق:q ك:k ل:l م:m ن:n ه:h و:u ى:a ي:i پ:p چ:ch ژ:zh ڤ:v گ:g ک:k ی:i ـ: "
    "\u064b:an \u064c:un \u064d:in \u064e:a \u064f:u \u0650:i"
)
_ROMAN = {ord(pair[0]): pair[2:] for pair in _SOUNDS.split()} | _DIGITS_AND_STOPS
# Waw and ya are consonants at the start of a word and next to an alif.
_GLIDE = re.compile(r"\b[وي]|(?<=ا)[وي]|[وي](?=[اةى])")
_SCRIPT = re.compile("[\u0600-\u06ff\u0750-\u077f\u0870-\u08ff\ufb50-\ufdff\ufe70-\ufefc]")


def normalize_orthography(word: str) -> str:
    """Drop diacritics, and give alifs, digits and punctuation one spelling. A word never becomes empty."""
    return word.translate(_NORMAL) or word


def fold_alifs(word: str) -> str:
    return word.translate(_ALIFS)


def strip_diacritics(word: str) -> str:
    return word.translate(_DIACRITICS) or word


def skeleton(word: str) -> str:
    """The consonants of a word: what its spelling variants and broken plurals tend to share."""
    return normalize_orthography(word).translate(_VOWELS)


def to_buckwalter(text: str) -> str:
    return text.translate(_TO_BUCKWALTER)


def from_buckwalter(text: str) -> str:
    """Arabic script. Addresses, and words with a letter that Buckwalter does not use, stay as they are."""
    return re.sub(r"\S+", lambda word: word[0] if _NOT_BUCKWALTER.search(word[0]) else spell_arabic(word[0]), text)


def spell_arabic(buckwalter: str) -> str:
    """`from_buckwalter` for text that holds nothing else."""
    return buckwalter.translate(_FROM_BUCKWALTER)


def romanize(word: str) -> str:
    """A readable Latin spelling, with no Arabic script left. Other scripts are kept."""
    if not _SCRIPT.search(word):
        return word
    letters = _SCRIPT.sub(lambda found: unicodedata.normalize("NFKC", found[0]).replace(" ", ""), word)
    letters = _GLIDE.sub(lambda found: "w" if found[0] == "و" else "y", letters)
    return _SCRIPT.sub(_initial_of_name, letters.translate(_ROMAN)) or "'"


def _initial_of_name(found: re.Match[str]) -> str:
    """A stand-in for a letter of another language: ARABIC LETTER TTEH gives t."""
    _, is_letter, name = unicodedata.name(found[0], "").partition(" LETTER ")
    return name[0].lower() if is_letter else ""
