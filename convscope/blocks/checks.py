"""Refusals that several blocks share."""


def require_odd(kernel: int) -> None:
    if kernel % 2 == 0:
        raise ValueError(f"the kernel must be odd, so that it has a centre, not {kernel}")


def require_multiple(channels: int, factor: int, reason: str) -> None:
    if channels % factor:
        raise ValueError(f"{reason} need a multiple of {factor} channels, not {channels}")
