"""The closed class of words, with every clitic that each can take. Their analyses need no statistics."""

from collections.abc import Iterator
from functools import cache

from csmt.morphology.arabic.analysis import CONJUNCTIONS, FUNCTION, PRONOUNS, Analysis, Prefix, Suffix
from csmt.morphology.arabic.orthography import fold_alifs

# Each group of words is listed under the prepositions that can precede them.
_WORDS = {
    "": "في على إلى عن مع لدى حتى منذ عند بين لا لم لن قد لقد الله بالله لله سوف هل إن إذا إذ إذن لو لولا لكن لعل "
    "ليت ثم أو أم أما إما إلا بل بلى نعم يا ها هيا هلا كلا كما مما عما فيما بينما عندما حينما كلما ربما طالما "
    "مهما أينما حيثما كيفما بعدما إنما لماذا متى أين كيف هنا هناك هنالك هكذا هو هي هم هما هن أنا نحن أنت أنتم "
    "أنتما أنتن أيها أيتها ليس ليست لست لسنا لستم ليسوا أليس أليست ألست فقط فحسب أيضا جدا معا أبدا لكي كي لئلا "
    "كذلك بعد قبل لذا لطالما الآن فى لكى",
    "ب": "ماذا حيث لا كم دون ألا",
    "بل": "ما من أي أية غير",
    "بلك": "هذا هذه ذلك تلك ذاك هؤلاء أولئك هذان هذين هاتان هاتين أن كل الذي التي الذين اللذان اللذين اللتان اللتين "
    "اللاتي اللواتي",
}
_PRONOUN_HOSTS = {"": "ل ب في من عن على إلى لدى مع عند بين إن لكن لعل ليت إيا", "بلك": "أن", "بل": "كل غير"}
_TAKES_NI = {"أن", "إن", "لكن", "لعل", "ليت"}
# Spellings that are more often another word.
_HOMOGRAPHS = {"كان", "وكان", "فكان", "فهم", "كلي", "فلك", "وهن", "بكلي", "ككل", "لكلي", "فعلي"}


@cache
def function_words() -> dict[str, Analysis]:
    """Analyses by spelling, with and without hamza. Where two collide, the one with fewer clitics wins."""
    table: dict[str, Analysis] = {}
    for conjunction in ("", *CONJUNCTIONS):
        for particle, stem, pronoun in sorted(_forms(), key=lambda form: bool(form[0]) + bool(form[2])):
            for spelling in (stem, fold_alifs(stem)):
                word = conjunction + particle + attach_pronoun(spelling, pronoun)
                analysis = Analysis(FUNCTION, Prefix(conjunction, particle), spelling, Suffix("", pronoun))
                if word not in _HOMOGRAPHS:
                    table.setdefault(word, analysis)
    return table


def _forms() -> Iterator[tuple[str, str, str]]:
    for particles, words in _WORDS.items():
        yield from ((particle, word, "") for word in words.split() for particle in ("", *particles))
    for particles, hosts in _PRONOUN_HOSTS.items():
        for host in hosts.split():
            pronouns = [pronoun for pronoun in PRONOUNS if pronoun != "ني" or host in _TAKES_NI]
            yield from ((particle, host, pronoun) for pronoun in pronouns for particle in ("", *particles))


def attach_pronoun(host: str, pronoun: str) -> str:
    """The spelling of a function word with a pronoun: على and ي give علي."""
    if not pronoun:
        return host
    host = host.replace("ى", "ي")
    is_merged = host[-1] + pronoun == "يي" or (host in ("من", "عن") and pronoun == "نا")
    return host + pronoun[is_merged:]
