import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from foldwise.keywords import as_keywords
from foldwise.summary import plain


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ('add --ignore "a" --ignore "b". Or --use "c".', 'add ignore=["a", "b"]. Or use="c".'),
        ("Lower --test-size, or use --folds 10.", "Lower test_size=, or use folds=10."),
        ("Add --decimal point or --no-header.", 'Add decimal="point" or header=False.'),
        ('No column "--force". Try --force.', 'No column "--force". Try force=True.'),
        ("well--seed and --unknown stay", "well--seed and --unknown stay"),
    ],
)
def test_options_become_keywords(flags, keywords):
    assert as_keywords(flags) == keywords


@given(st.text("ab_*`[]()<>&|~#!\\:/@. 价", min_size=1))
def test_users_text_stays_text_in_markdown(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    (line,) = parser.parseInline(plain(text))
    assert {token.type for token in line.children} <= {"text"}
    assert "".join(token.content for token in line.children) == " ".join(text.split())
