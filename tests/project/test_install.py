"""The package as users get it: in an environment of its own, with only the dependencies that it declares."""

import shutil
import sys

from tests.cli.running import ROOT, shell


def test_from_a_wheel_and_from_a_git_url_it_decides_in_an_empty_folder(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "engine", source / "engine")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    commit = shell("git init -q && git add . && git commit -qm source && git rev-parse HEAD", source).out.strip()
    shell(f"'{sys.executable}' -m venv venv && venv/bin/pip wheel -q --no-deps -w dist ./source", tmp_path)
    [wheel] = (tmp_path / "dist").iterdir()

    for name, requirement in (("wheel", wheel.as_uri()), ("git", f"git+{source.as_uri()}@{commit}")):
        shell("venv/bin/pip uninstall -qy eval-decision-engine", tmp_path)
        shell(f"venv/bin/pip install -q --no-compile '{requirement}'", tmp_path)
        folder = tmp_path / name
        folder.mkdir()
        out = shell("for command in init test decide 'site build'; do ../venv/bin/engine $command; done", folder).out
        [page] = [line.removeprefix("Page: ") for line in out.splitlines() if line.startswith("Page: ")]
        assert "challenger" in (folder / page).read_text()
        assert (folder / "_site/index.html").exists()
        assert requirement in (folder / ".github/workflows/decisions.yml").read_text()
