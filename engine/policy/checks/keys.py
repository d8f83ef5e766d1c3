"""Rules about keys and names that several sections share."""

from collections.abc import Iterable, Iterator, Mapping

from engine.policy.problems import Fault, dotted, quote
from engine.policy.values import Keys, Spec
from engine.text import listing, printable

LONGEST_NAME = 200


def stated(section: Spec) -> list[str]:
    """The keys that the policy gives."""
    fields = type(section).model_fields
    return [field.alias or name for name, field in fields.items() if name in section.model_fields_set]


def one_form(
    keys: Keys, section: Spec, needs: Mapping[str, tuple[str, ...]], takes: Mapping[str, tuple[str, ...]]
) -> Iterator[Fault]:
    """A section has one of the keys of `needs`, all that it needs, and nothing that goes with another."""
    given = stated(section)
    forms = [form for form in needs if form in given]
    if not forms:
        yield Fault(keys, f"{dotted(keys)} needs one of {listing(map(quote, needs), 10, 'or')}", lacks=(keys,))
        return
    form, *others = forms
    if others:
        yield Fault((*keys, others[0]), f"{dotted(keys)} has both `{form}` and `{others[0]}`. Split it in two")
        return
    for key in needs[form]:
        if key not in given:
            yield Fault(keys, f"{dotted(keys)} has `{form}`, so it needs `{key}`", lacks=((*keys, key),))
    for other in needs:
        for key in (*needs[other], *takes.get(other, ())):
            if other != form and key in given:
                yield Fault((*keys, key), f"{dotted((*keys, key))} goes with `{other}`, not with `{form}`. Delete it")


def usable_names(keys: Keys, names: Iterable[str], *, any_case: bool = False) -> Iterator[Fault]:
    """With `any_case`, names match whatever their letter case, so two that differ only in that are one."""
    seen: dict[str, str] = {}
    for name in names:
        if not name or name != printable(name).strip() or len(name) > LONGEST_NAME:
            rule = f"1 to {LONGEST_NAME} printable characters, with no space at either end"
            yield Fault((*keys, name), f"{quote(name)} cannot be a name in {dotted(keys)}. Use {rule}")
        elif any_case and (first := seen.setdefault(name.lower(), name)) != name:
            yield Fault((*keys, name), f"{quote(name)} and {quote(first)} differ only by case. Rename or merge them")
