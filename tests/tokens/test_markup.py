import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.tokens.batches import from_python
from sigterms.tokens.markup import plain_text, without_markup

RTF_HEAD = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fswiss Arial;}}{\*\generator Word;}\f0\fs20 "
MARKED_UP = {
    r"No fever\par Cirrhosis with ascites": "No fever\nCirrhosis with ascites",
    "one\\par\r\ntwo\nthree {x}} four": "one\ntwo\nthree x four",
    RTF_HEAD + "\\b Caf\\'e9:\\b0  \\u946?-bl\nocker\\par Home}": "Café: β-blocker\nHome",
    r"Title {\rtf1 first} between {\rtf1 cut short": "Title\nfirst\nbetween\ncut short",
    r"{\rtf1 \u-10179?\u-8671? \u-10179? ok}": "😡 \ufffd ok",
    r"{\rtf1 \u99999999 damaged}": r"{\rtf1 \u99999999 damaged}",
    "<p>No fever</p><P>Cirrhosis</P>": "No fever\nCirrhosis",
    "No&nbsp;cirrhosis\n&lt;5 &#946;&#x3b2; H&P; A&notes": "No\xa0cirrhosis\n<5 ββ H&P; A&notes",
    "&lt;p&gt;Escaped&lt;/p&gt;twice": "Escaped\ntwice",
    "Plan: <b>hyper</b>tension\nDiet: soft": "Plan: hypertension\nDiet: soft",
    "<p class=x>p<0.05, <5 mg, a<b and c>d, <name>, K<normal": (
        "p<0.05, <5 mg, a<b and c>d, <name>, K<normal"
    ),
    "<table><tr><td>Dialysis:<td>No<tr><td nowrap>a</td><td>b</table>": "Dialysis:\tNo\na\tb",
    "<!DOCTYPE html><html><head><title>T</title><style>p {a: b}</style></head><!-- <p> -->"
    "<pre>a\nb</pre>c\nd<br/>\ne<br><br>f<ul><li>g<li><p>h</ul><script>i</script>": (
        "a\nb\nc d\ne\n\nf\n- g\n- h"
    ),
    "<td>gout</td><td>rest</td>": "gout rest",
    "<note><![CDATA[gout]]></note>": "gout",
    "<dx>gout</dx><rx>rest</rx>": "gout\trest",
    "<font size=2>" * 600 + "deep": "deep",
}
PLAIN = [
    *("p<0.05", "<5 mg", "a<b and c>d", "Dear <name>, of <address>", "x <a> y", "AT&T; R&D;"),
    *(r"C:\pard\line.txt", r"and\or 5 mg\tab", "{a}\n  b ", "", "<", "&", "\\"),
]


@pytest.mark.parametrize(("text", "expected"), MARKED_UP.items(), ids=range(len(MARKED_UP)))
def test_markup_gives_its_plain_text(text, expected):
    assert plain_text(text) == expected


@pytest.mark.parametrize("text", PLAIN)
def test_what_only_looks_like_markup_is_left(text):
    assert plain_text(text) == text


@given(st.lists(st.lists(st.text("abpé<>&;", min_size=1), min_size=1).map(" ".join), min_size=1))
def test_lines_come_back_from_either_format(lines):
    assert plain_text("".join(f"<p>{html.escape(x)}</p>" for x in lines)) == "\n".join(lines)
    words = [line.replace("<", "(").replace("&", "+") for line in lines]
    assert plain_text(RTF_HEAD + "\\par\n".join(words) + "}") == "\n".join(words)


PIECES = [*"<>&;\\{} \n\xa0é/=p", "<p>", "</b>", "<br", "&amp;", "\\par", "{\\rtf1", "\\u", "\\'"]


@given(st.lists(st.lists(st.sampled_from(PIECES + PLAIN)).map("".join), min_size=1))
def test_a_batch_is_read_as_its_notes_are(texts):
    (batch,) = from_python(texts)
    assert list(without_markup(batch)) == [plain_text(text) + "\n" for text in texts]
