"""What an edit does to gates."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.policy import forms
from engine.policy.edits.easing import is_kinder, narrows
from engine.policy.edits.edit import Edit, Effect, meaning, overall, tighter_if
from engine.policy.expressions import names, parse
from engine.policy.metric_spec import chain
from engine.policy.models import Basis, Gate, Policy
from engine.policy.plain import BASIS_WORDS, basis_of, gate_words, percent, threshold_words

_STRICTEST_FIRST: tuple[Basis, ...] = ("proof", "observed", "alarm")
_NOT_EXPRESSIONS = ("metric", "change", "direction", "quantile", "relative", "range")
Part = tuple[Effect, str]


@dataclass(frozen=True)
class _Side:
    policy: Policy
    gate: Gate

    @property
    def basis(self) -> Basis:
        return basis_of(self.policy, self.gate)

    @property
    def caps_a_count(self) -> bool:
        """Such a gate is easier to pass on fewer rows."""
        metric = self.policy.metric(self.gate.metric or "")
        counts = metric is None or (metric.is_count and not isinstance(metric.form, forms.Change))
        return counts and self.gate.bound == "at_most" and not self.gate.vs_incumbent

    @property
    def subject(self) -> object:
        return self.gate.metric, meaning(self.gate.never), self.gate.vs_incumbent, self.gate.bound

    @property
    def definition(self) -> object:
        """That of the custom metric under the gate, and of those under it."""
        custom = self.policy.metrics
        links = [custom[name] for name in chain(self.gate.metric or "", custom) if name in custom]
        return [[metric_key_meaning(key, value) for key, value in link if key != "unit"] for link in links]

    @property
    def rule(self) -> object:
        gate = self.gate
        scope = meaning(gate.where), (gate.for_each or "").lower()
        return self.subject, repr(self.definition), scope, gate.threshold, gate.max_blank, gate.severity, self.basis

    @property
    def words(self) -> str:
        return gate_words(self.policy, self.gate)


def metric_key_meaning(key: str, value: object) -> object:
    if isinstance(value, list) and key == "ratio":
        return [meaning(part) for part in value]
    return meaning(value) if isinstance(value, str) and key not in (*_NOT_EXPRESSIONS, "unit") else value


def basis_effect(old: Basis, new: Basis, policy: Policy) -> Effect:
    if policy.data.summary and "proof" not in (old, new) and new == "observed":
        return "changed"  # a figure with no interval can pass as observed, and not as an alarm
    return tighter_if(_STRICTEST_FIRST.index(new) < _STRICTEST_FIRST.index(old))


def renamed(old: Policy, new: Policy) -> dict[str, str]:
    """The old name of each gate that has only a new name."""
    gone = {_Side(old, gate).rule: name for name, gate in old.gates.items() if name not in new.gates}
    added = ((name, _Side(new, gate).rule) for name, gate in new.gates.items() if name not in old.gates)
    return {name: gone.pop(rule) for name, rule in added if rule in gone}


def edits(old: Policy, new: Policy) -> Iterator[tuple[str, Edit]]:
    old_names = renamed(old, new)
    for name, gate in new.gates.items():
        after = _Side(new, gate)
        if name in old_names:
            yield f"gates.{name}", Edit("changed", f"The gate {old_names[name]} is renamed {name}.", decides=False)
        elif name not in old.gates:
            yield f"gates.{name}", _added(after)
        elif edit := _edited(_Side(old, old.gates[name]), after):
            yield f"gates.{name}", edit
    kept = {*new.gates, *old_names.values()}
    for name, gate in old.gates.items():
        if name not in kept:
            kind = "gate" if gate.severity == "block" else "warning"
            yield f"gates.{name}", Edit("looser", f"The {kind} is removed. It said that {gate_words(old, gate)}.")


def _added(side: _Side) -> Edit:
    if side.gate.severity == "warn":
        return Edit("changed", f"A new warning, which never blocks: {side.words}.", decides=False)
    return Edit("tighter", f"A new gate: {side.words}.")


def _edited(old: _Side, new: _Side) -> Edit | None:
    parts = [*_subject(old, new), *_scope(old, new), *_evidence(old, new)]
    effect = overall([effect for effect, _ in parts])
    sentences = [words for _, words in parts]
    if sentences and old.gate.metric == new.gate.metric and old.definition != new.definition:
        effect = overall([effect, "changed"])
        sentences.append(f"The definition of {new.gate.metric} changes too.")
    if old.gate.severity != new.gate.severity:
        # Whatever else changes, a gate that only warns stops nothing.
        blocks = new.gate.severity == "block"
        effect = tighter_if(blocks)
        sentences.insert(
            0, "It now blocks, where it only warned." if blocks else "It only warns, and no longer blocks."
        )
    if sentences:
        return Edit(effect, " ".join(sentences), decides="block" in (old.gate.severity, new.gate.severity))
    return Edit("changed", "Only its `why` changes.", decides=False) if old.gate.why != new.gate.why else None


def _subject(old: _Side, new: _Side) -> Iterator[Part]:
    if old.subject != new.subject:
        yield (
            "looser" if _asks_less(old, new) else "changed",
            f"It now says that {new.words}. It said that {old.words}.",
        )
    elif old.gate.threshold != new.gate.threshold:
        rises, floor = new.gate.threshold > old.gate.threshold, new.gate.bound == "at_least"
        before, after = (threshold_words(side.policy, side.gate) for side in (old, new))
        what = f"{new.gate.metric}{' against the incumbent' if new.gate.vs_incumbent else ''}"
        move = f"{'rises' if rises else 'falls'} from {before} to {after}"
        yield tighter_if(rises == floor), f"The {'floor' if floor else 'ceiling'} on {what} {move}."


def _asks_less(old: _Side, new: _Side) -> bool:
    before, after = old.gate, new.gate
    if before.never and after.never:
        return narrows(before.never, after.never)
    if before.vs_incumbent or after.vs_incumbent:
        return False  # the incumbent's figure moves too
    return is_kinder(old.policy.metric(before.metric or ""), new.policy.metric(after.metric or ""))


def _exempts_values(gate: Gate) -> bool:
    """Whether its `where` only picks among the values of `for_each`."""
    read = {".".join(path).lower() for path in names(parse(gate.where or "true"))}
    return read == {(gate.for_each or "").lower()}


def _scope(old: _Side, new: _Side) -> Iterator[Part]:
    before, after = old.gate, new.gate
    if meaning(before.where) != meaning(after.where):
        rows = [f"the rows where {gate.where}" if gate.where else "all rows" for gate in (after, before)]
        eases = narrows(before.where, after.where) and (old.caps_a_count or _exempts_values(after))
        yield "looser" if eases else "changed", f"It now checks {rows[0]}, in place of {rows[1]}."
    if (before.for_each or "").lower() != (after.for_each or "").lower():
        groups = [f"for each {gate.for_each}" if gate.for_each else "overall" for gate in (after, before)]
        # Every slice can pass while the whole fails, so a split is never surely tighter. Split, a cap is per slice.
        eases = (before.for_each is None and before.threshold > 0) if old.caps_a_count else after.for_each is None
        yield "looser" if eases else "changed", f"It is now judged {groups[0]}, not {groups[1]}."


def _evidence(old: _Side, new: _Side) -> Iterator[Part]:
    inherits = old.gate.basis is None and new.gate.basis is None  # then the edit is to the policy's `basis`
    if old.basis != new.basis and not inherits:
        words = f"Its basis goes from {old.basis} to {new.basis}: it {BASIS_WORDS[new.basis]}."
        yield basis_effect(old.basis, new.basis, new.policy), words
    if old.gate.max_blank != new.gate.max_blank:
        before, after = percent(old.gate.max_blank), percent(new.gate.max_blank)
        words = f"The share of blank rows that it may skip goes from {before} to {after}."
        yield tighter_if(new.gate.max_blank < old.gate.max_blank), words
