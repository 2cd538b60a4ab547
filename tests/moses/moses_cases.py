"""A Moses model small enough to score by hand, and a reader of n-best lists."""

import math
import re

LN_10 = math.log(10)

TABLE = """\
das ||| the ||| 0.5 0.25 ||| 0-0 ||| 2 2 1
das ||| this ||| 0.25 0.125 ||| 0-0
das haus ||| the house ||| 0.125 0.5 ||| 0-0 1-1 ||| 1 1 1 ||| ||| {{Key value}}
haus ||| house ||| 1 0.5 ||| 0-0
rot ||| red ||| 0.5 1e-1 ||| 0-0
"""
REORDERING = """\
das ||| the ||| 0.5 0.3 0.2 0.6 0.3 0.1
haus ||| house ||| 0.2 0.7 0.1 0.4 0.4 0.2
rot ||| red ||| 0.1 0.1 0.8 0.05 0.9 0.05
"""
ARPA = """\
\\data\\
ngram 1=7
ngram 2=4

\\1-grams:
-3\t<unk>\t0
0\t<s>\t-0.5
-1\t</s>\t0
-1\tthe\t-0.25
-2\tthis\t0
-1.5\thouse\t-0.5
-2\tred\t-1

\\2-grams:
-0.25\t<s> the
-0.5\tthe red
-0.25\tred house
-0.5\thouse </s>

\\end\\
"""
INI = """\
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
6  # as training writes it
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features=2 path=table input-factor=0 output-factor=0
LexicalReordering name=LexicalReordering0 num-features=6 type=wbe-msd-bidirectional-fe-allff path=reordering
Distortion
KENLM name=LM0 factor=0 path=lm.arpa order=2
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
PhrasePenalty0= 0.2
TranslationModel0= 0.2 0.1
LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3
Distortion0= 0.1
LM0= 0.5
"""

# "das haus rot" as the|red|house: monotone, discontinuous, swap.
RED_HOUSE = {
    "WordPenalty0": [-3],
    "PhrasePenalty0": [3],
    "TranslationModel0": [math.log(0.5 * 0.5 * 1), math.log(0.25 * 0.1 * 0.5)],
    "LexicalReordering0": [math.log(0.5), math.log(0.7), math.log(0.8), 0, math.log(0.9), math.log(0.1)],
    "Distortion0": [-3],
    "LM0": [-1.5 * LN_10],
}
RED_HOUSE_SCORE = 3 + 0.6 + 0.2 * math.log(0.25) + 0.1 * math.log(0.0125) + 0.3 * math.log(0.0252) - 0.3 - 0.75 * LN_10


def write_model(folder, ini=INI, **files):
    """Returns the path of moses.ini."""
    folder.mkdir(exist_ok=True)
    for name, text in ({"table": TABLE, "reordering": REORDERING, "lm.arpa": ARPA, "moses.ini": ini} | files).items():
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / "moses.ini"


def read_n_best(text):
    """Each line as (sentence, words, features, score, further fields)."""
    entries = []
    for line in text.splitlines():
        number, words, listed, score, *rest = (field.strip() for field in line.split("|||"))
        features = {
            name: list(map(float, values.split())) for name, values in re.findall(r"(\S+)=([^=]*)(?: |$)", listed)
        }
        entries.append((int(number), words, features, float(score), rest))
    return entries


def in_moses_terms(translator, translation):
    names = translator.model.description.about["moses_features"]
    return {name: [translation.features[part] for part in parts] for name, parts in names.items()}
