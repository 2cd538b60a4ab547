"""The one page: a form, and below it the explanation. It has no script, and its policy allows none."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from csmt.drawing import markup, tag
from csmt.server.languages import Pair, name_of_language

POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
MAX_CHARACTERS = 1000

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 50rem; margin: 1rem auto; padding: 0 1rem; overflow-wrap: break-word }
input, select, button { font: inherit; padding: .4rem .7rem; box-sizing: border-box }
form { display: flex; flex-wrap: wrap; gap: .5rem }
input { flex: 1 1 20rem }
strong { font-size: 1.4rem }
h3 { margin: 1.5rem 0 .3rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem 1.2rem .15rem 0; border-bottom: 1px solid #8884 }
[role=alert] { color: #d55e00 }
"""


def page(pairs: Iterable[Pair], chosen: Pair, text: str, result: Iterable[Element]) -> str:
    options = (
        tag(
            "option",
            " → ".join(map(name_of_language, pair)),
            value="-".join(pair),
            **({"selected": ""} if pair == chosen else {}),
        )
        for pair in pairs
    )
    form = tag(
        "form",
        tag("select", *options, name="pair", aria_label="Languages"),
        tag("input", name="q", value=text, dir="auto", maxlength=MAX_CHARACTERS, aria_label="Text", autofocus=""),
        tag("button", "Translate"),
    )
    head = tag(
        "head",
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "csmt"),
        tag("style", _STYLE),
    )
    return "<!doctype html>" + markup(tag("html", head, tag("body", tag("h1", "csmt"), form, *result), lang="en"))
