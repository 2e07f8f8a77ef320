"""Write a count for a person."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write `1 rule` or `2 rules`, `1 reply has` or `2 replies have`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
