"""How much of a source may be left out before the rest is no longer the set that the user meant."""

FEW = 5
_SHARE = 0.01


def is_too_much(lost: int, total: int) -> bool:
    """Whether `lost` of `total` is more than a few strays: over FEW and over 1%, or else at least half."""
    return lost > 0 and (lost > max(FEW, _SHARE * total) or 2 * lost >= total)
