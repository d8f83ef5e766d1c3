"""The built site in real Chromium, from file:// and under a sub-path."""

import os
import re
import shutil
import threading
from contextlib import chdir, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.cli.running import engine, write
from tests.log.projects import decide
from tests.report.site import samples

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync"]  # fmt: skip
PATIENCE_MS = 120_000

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("ENGINE_SKIP_NO_TEST"), reason="needs `chromium` on the PATH"
)


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The project's folder, and the paths of its earlier and its latest decision."""
    folder = tmp_path_factory.mktemp("project")
    with chdir(folder):
        write("r.csv", samples.results_text())
        ids = [decide(text=samples.policy_text(confidence=confidence)) for confidence in (0.9, 0.95)]
        assert engine("site", "build").code == 0
    return folder, *(f"decisions/p/{each}/index.html" for each in ids)


@pytest.fixture(scope="module")
def roots(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site[0])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"file": f"{site[0].as_uri()}/_site/", "sub-path": f"http://127.0.0.1:{server.server_port}/_site/"}
        server.shutdown()


@pytest.fixture(scope="module")
def visit(roots):
    from playwright.sync_api import expect, sync_playwright

    assert CHROMIUM, "CI must install chromium"
    expect.set_options(timeout=PATIENCE_MS)

    @contextmanager
    def visit(path, root="file", **options):
        """A page. On leaving it, nothing may have gone wrong, been fetched from outside, or run from users' text."""
        faults = []
        with browser.new_context(**options) as context:
            context.set_default_timeout(PATIENCE_MS)
            context.on("request", lambda request: request.url.startswith(roots[root]) or faults.append(request.url))
            context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
            context.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
            context.on("weberror", lambda error: faults.append(error.error))
            page = context.new_page()
            page.goto(roots[root] + path)
            if options.get("java_script_enabled", True):
                expect(page.locator(".chart img")).to_have_count(0)
            yield page
            assert page.evaluate("window.hacked") is None
        assert faults == []

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        yield visit


@pytest.mark.parametrize("root", ["file", "sub-path"])
def test_charts_draw_and_a_tooltip_shows_a_name_as_text(site, visit, root):
    with visit(site[2], root) as page:
        assert page.locator(".chart svg").count() == page.locator(".chart").count() >= 13
        assert page.locator("h1").inner_text() == samples.TITLE and page.title().startswith("Zebra")
        assert page.locator(".superseded").count() == 0
        page.locator('[data-chart="success-rate"] .mark-symbol path[fill="#0072b2"]').hover()
        assert page.locator("#vg-tooltip-element.visible").inner_text().startswith(f"{samples.SCRIPT}\nSuccess rate: ")


@pytest.mark.parametrize("root", ["file", "sub-path"])
def test_search_finds_a_decision(site, visit, root):
    with visit("index.html", root) as page:
        page.locator(".md-search__input").press_sequentially("zebra hacked")
        found = page.locator(f'.md-search-result__link[href*="{site[2]}"]')
        assert samples.SCRIPT in found.inner_text()
        found.click()
        page.wait_for_url(f"**/{site[2]}*")


def test_an_earlier_decision_leads_to_the_latest_and_to_the_history(site, visit):
    with visit(site[1]) as page:
        page.locator(".superseded a").click()
        page.wait_for_url(f"**/{site[2]}")
        page.locator(".crumbs a").last.click()
        page.locator('[data-chart="trend"] svg').wait_for()
        assert "tighter" in page.locator(".history").inner_text()


def test_on_a_dark_phone_the_charts_are_light_on_dark_and_the_page_fits(site, visit):
    with visit(site[2], color_scheme="dark", viewport={"width": 375, "height": 700}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        ink = page.locator('.chart text[fill="#1f2933"]').first.evaluate("text => getComputedStyle(text).fill")
        assert min(map(int, re.findall(r"\d+", ink))) > 200
        for chart in ("checks", "frontier", "by-day"):
            assert page.locator(f'[data-chart="{chart}"] svg').bounding_box()["width"] < 375, chart
        page.emulate_media(media="print")
        ink = page.locator('.chart text[fill="#1f2933"]').first.evaluate("text => getComputedStyle(text).fill")
        assert max(map(int, re.findall(r"\d+", ink))) < 60


def test_without_javascript_every_chart_is_a_picture(site, visit):
    with visit(site[2], java_script_enabled=False) as page:
        widths = page.locator(".chart img").evaluate_all("pictures => pictures.map(each => each.naturalWidth)")
        assert len(widths) == page.locator(".chart").count() and min(widths) > 200
