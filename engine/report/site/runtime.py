"""The styles and scripts that all pages share. They are written into each site, and kept out of git."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from engine.report.site.derived import stamp_of, write_derived

_SHIPPED = Path(__file__).parent / "assets"


def install_assets(folder: Path) -> None:
    """Bring the shared files up to date."""
    for asset in _SHIPPED.iterdir():
        write_derived(folder / asset.name, asset.read_text(encoding="utf-8"))
    runtime, stamp = folder / "vega.js", version("vl-convert-python")
    if stamp_of(runtime) not in (stamp, None):
        write_derived(runtime, _vega(), stamp)


@cache
def _vega() -> str:
    import vl_convert

    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # the stub lacks the default
