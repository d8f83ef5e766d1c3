"""The values that a column holds for each candidate."""

from engine.errors import DataError
from engine.measure.study import Study

MOST_VALUES = 100_000


def value_sets(study: Study, name: str) -> list[frozenset[str]]:
    """Lower-case text, in which a blank is empty."""
    key = study.runs.inputs.key(name).name
    found = study.runs.database.rows(
        f"select distinct who, {key} from {study.own.population.rows()} limit {MOST_VALUES + 1}"
    )
    if len(found) > MOST_VALUES:
        place = study.runs.inputs.policy_file.place(("data", "same_for_all"))
        raise DataError(
            f"{place}: `{name}` has over {MOST_VALUES:,} values "
            "over all candidates, which is the limit. List columns that describe the set-up, such as a version."
        )
    sets: list[set[str]] = [set() for _ in study.runs.candidates]
    for who, value in found:
        sets[who].add(value)
    return [frozenset(values) for values in sets]
