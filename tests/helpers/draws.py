"""Compares a step's draws with those of another library, whose figures tests/golden/draws/make.py has stored."""

import collections
import json
from pathlib import Path

import numpy as np

FIGURES = Path(__file__).parents[1] / "golden" / "draws"
# Kolmogorov and Smirnov's bound, which two samples of one distribution exceed about once in 8,000 times.
CRITICAL = 2.2


def assert_draws_match(family, case, draws, slack=1e-4):
    """`draws` has {measure: number or text} for each seeded draw, with the measures of that case in that family.

    Numbers within `slack` count as equal, which allows for another rounding. It is one number, or one for each of some
    measures. With 1,000 draws a share may be off by 0.07, and with 4,000 by 0.04.
    """
    stored = json.loads((FIGURES / f"{family}.json").read_text())[case]
    measures = collections.defaultdict(list)
    for draw in draws:
        for name, value in draw.items():
            measures[name].append(value)
    assert sorted(measures) == sorted(stored)
    for name, values in measures.items():
        figures = stored[name]
        allowed = CRITICAL * np.sqrt(1 / len(values) + 1 / figures["count"])
        if "shares" in figures:
            _assert_shares_match(f"{case}, {name}", values, figures["shares"], allowed)
            continue
        near = slack.get(name, 1e-4) if isinstance(slack, dict) else slack
        numbers = np.asarray(values, np.float64)
        for quantile, share in zip(figures["quantiles"], figures["at_most"], strict=True):
            least, most = np.mean(numbers <= quantile - near), np.mean(numbers <= quantile + near)
            assert least - allowed <= share <= most + allowed, (
                f"{case}: {most:.3f} of the draws of {name} are at most {quantile}, and {share} of the reference's"
            )


def _assert_shares_match(what, texts, shares, allowed):
    counts = collections.Counter(texts)
    for text in counts.keys() | shares.keys():
        ours, theirs = counts[text] / len(texts), shares.get(text, 0)
        # A rare text's share varies less than a common one's, for which the bound was made.
        common = min(max(ours, theirs), 0.5)
        assert abs(ours - theirs) <= allowed * 2 * np.sqrt(common * (1 - common)), (
            f"{what}: {text!r} has a share of {ours:.3f}, and of {theirs} in the reference"
        )
