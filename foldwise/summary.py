"""A result in Markdown, for MLflow's and Prefect's UIs. Users' text stays text."""

import re
from collections.abc import Iterable

from foldwise.result import Result

# Within a word, an underscore means nothing. The last three would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|@|:(?=//)|(?<=www)\.")


def plain(text: str) -> str:
    """The text as Markdown that shows just that text."""
    return _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def listed(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {plain(sentence)}" for sentence in sentences)


def summary_of(result: Result) -> str:
    """The verdict, what became of the champion, the leaderboard and the notes."""
    heading, *lines = result.table()
    table = [heading, ["---"] * len(heading), *lines]
    parts = [
        f"**Verdict.** {plain(' '.join(result.verdict))}",
        f"**The champion.** {plain(' '.join(result.service))}",
        f"[Compare the algorithms in MLflow]({result.link})",
        "\n".join(f"| {' | '.join(map(plain, line))} |" for line in table),
        "★ winner, ≈ tied with it. cv is the score in cross-validation, and ± its spread.",
        listed(note for note in result.notes if note not in result.service),
    ]
    return "\n\n".join(filter(None, parts))
