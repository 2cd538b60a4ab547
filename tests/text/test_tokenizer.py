import random

import pytest

from csmt.text.language import Language
from csmt.text.marks import visible
from csmt.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("code", "line", "tokens"),
    [
        (
            "en",
            "“Stop,” she said (twice); it's $3.50, isn't it?",
            "“ Stop , ” she said ( twice ) ; it 's $ 3.50 , isn 't it ?",
        ),
        ("en", "Mr. Li left the U.S. at 5:30...", "Mr. Li left the U.S. at 5:30 ..."),
        ("en", "a|b ||| [X,1] <s> </s> &#124; @@ +ler", "a|b ||| [X,1] <s> </s> &#124; @@ +ler"),
        ("en", "See https://example.org/a?b=1.", "See https://example.org/a?b=1 ."),
        ("tr", "Zorbat'ta 2,5 lira!", "Zorbat 'ta 2,5 lira !"),
        ("fr", "L'eau, s'il vous plaît !", "L' eau , s' il vous plaît !"),
        ("ar", "نعم، أين الكتاب؟", "نعم ، أين الكتاب ؟"),
        ("gn", "Mba'éichapa, ha'e.", "Mba'éichapa , ha'e ."),
        ("fa", "می\u200cروم.", "می\u200cروم ."),
        ("zh", "你好。", "你 好 。"),
    ],
)
def test_tokens(code, line, tokens):
    tokenizer = Tokenizer(Language(code))
    assert list(map(visible, tokenizer.tokenize(line))) == tokens.split()
    assert tokenizer.detokenize(tokenizer.tokenize(line)) == line


@pytest.mark.parametrize("code", ["en", "tr", "fr", "ar", "yo", "zh"])
def test_any_line_round_trips(code):
    rng, tokenizer = random.Random(0), Tokenizer(Language(code))
    pieces = [*".,;:!?'’‘\"“”«»()[]{}<>%$-_/\\|&#@…،؟。你ก\u0301\u200d😀", "ev", "Dr", "3", "كتاب", "www.", *" " * 8]
    for _ in range(3000):
        line = "".join(rng.choices(pieces, k=rng.randrange(10)))
        tokens = tokenizer.tokenize(line)
        assert tokenizer.detokenize(tokens) == " ".join(line.split())
        assert all(len(token.split()) == 1 for token in tokens)


def test_usual_spacing_needs_no_marks():
    assert Tokenizer(Language("en")).detokenize(["it", "'s", "(", "so", ")", "."]) == "it's (so)."
