"""Days as the measurements number them."""

from datetime import date, timedelta

_DAY_ZERO = date(1970, 1, 1)


def day_text(number: int) -> str:
    return (_DAY_ZERO + timedelta(number)).isoformat()


def day_number(day: date) -> int:
    return day.toordinal() - _DAY_ZERO.toordinal()
