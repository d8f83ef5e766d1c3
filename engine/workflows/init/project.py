"""Sets a folder up. It writes only once the policy is known to work, and never over a file."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import EngineError
from engine.files import create_file
from engine.git import git
from engine.policy.loading import DEFAULT_FOLDER, is_policy_name
from engine.policy.schema import schema_text
from engine.report.site.scaffold import OUTPUT_FOLDER, ensure_site
from engine.text import printable
from engine.workflows.init import ci, example
from engine.workflows.init.draft import SCHEMA_NAME, Draft
from engine.workflows.init.starter import Wishes, draft_policy
from engine.workflows.init.success import UnknownSuccess


@dataclass
class Setup:
    """What was done."""

    policy: Path
    chosen: dict[str, str] = field(default_factory=dict)  # key -> value, of a policy that was written
    cautions: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)

    def write(self, path: Path, text: str) -> bool:
        is_new = create_file(path, text)
        (self.written if is_new else self.kept).append(Path(os.path.relpath(path)))
        return is_new


def set_up(wishes: Wishes, progress: Callable[[str], None]) -> Setup:
    """Set the current folder up."""
    setup = Setup(DEFAULT_FOLDER / f"{_name(wishes)}.yaml")
    for result in wishes.results:
        if not os.path.lexists(result) and not re.search(r"[*?\[]", str(result)):
            raise EngineError(f"{printable(str(result))}: there is no such file or folder.")
    if not is_policy_name(setup.policy):
        raise EngineError(f"{setup.policy} would not be taken for a policy. Pass another --name.")
    if os.path.lexists(setup.policy):
        setup.kept.append(setup.policy)
        setup.cautions.append(f"{setup.policy} is there already. For a second policy, pass --name.")
    elif wishes.results:
        draft = _draft(setup.policy, wishes, progress)
        setup.write(setup.policy, draft.text())
        setup.chosen = draft.choices()
        setup.cautions += draft.cautions
        setup.cautions += _unseen_by_ci(wishes)
    else:
        for name, text in example.example_files().items():
            setup.write(DEFAULT_FOLDER / name, text)
    setup.write(DEFAULT_FOLDER / SCHEMA_NAME, schema_text())
    _add_site_and_workflow(setup)
    return setup


def _draft(path: Path, wishes: Wishes, progress: Callable[[str], None]) -> Draft:
    # Paths in a policy start from its folder, so that must exist before the policy does.
    is_new = not path.parent.is_dir()
    path.parent.mkdir(exist_ok=True)
    try:
        return draft_policy(path, wishes, progress)
    except UnknownSuccess:
        raise
    except EngineError as error:
        # The places are in a file that was never written.
        message = re.sub(rf"{re.escape(str(path))}:\d+:\d+: ", "", str(error))
        for result in wishes.results:  # as typed, not as the policy would have named it
            message = message.replace(f"{_relative(result, path.parent)}:", f"{printable(str(result))}:")
        raise EngineError(
            f"{message}\nNothing was written. To give the policy a setting, add --set KEY=VALUE."
        ) from error
    finally:
        if is_new:
            path.parent.rmdir()


def _name(wishes: Wishes) -> str:
    if not wishes.results:
        if wishes.name or wishes.success or wishes.wide or wishes.settings:
            raise EngineError("These options describe results, and none are named. Try: engine init results.csv")
        return example.NAME
    if wishes.name is not None:
        name = re.sub(r"\.ya?ml$", "", wishes.name)
        if not re.fullmatch(r"\w[\w.-]{0,79}", name):
            raise EngineError(f"--name {printable(wishes.name)}: use letters, digits and hyphens, such as release.")
        return name
    [first, *others] = wishes.results
    name = "results" if others else first.resolve().name.partition(".")[0]
    return re.sub(r"\W+", "-", name)[:60].strip("-") or "results"


def _unseen_by_ci(wishes: Wishes) -> list[str]:
    ignored = [result for result in wishes.results if git(Path(), "check-ignore", "--", str(result))]
    return [f"git ignores {ignored[0]}, so CI must fetch or produce it before it decides."] if ignored else []


def _add_site_and_workflow(setup: Setup) -> None:
    here = Path.cwd().resolve()
    site = ensure_site(here)
    setup.written += [Path(os.path.relpath(path)) for path in site.created if path == site.config]
    repository = Path(git(here, "rev-parse", "--show-toplevel") or here).resolve()
    source = ci.installed_source(here, repository)
    workflow = ci.Workflow(
        source=source.requirement,
        branch=ci.default_branch(here),
        folder=_relative(here, repository),
        records=_relative(site.decisions, here),
        built=_relative(site.root / OUTPUT_FOLDER, repository),
    )
    if setup.write(repository / ci.WORKFLOW, workflow.text()) and source.warning:
        setup.cautions.append(f"{source.warning} Set ENGINE_SOURCE in the workflow to an address that pip can install.")


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()
