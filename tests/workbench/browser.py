"""The fixtures that open the page of `headward serve` in headless Chromium.

With HEADWARD_PAGE, the page's files come from that directory, so that an edit needs no build.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from playwright.sync_api import Browser, Page, expect, sync_playwright

Serve = Callable[..., subprocess.Popen[str]]

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
OWLS = ROOT / "tests/grammars/owls/config.tdl"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "put chromium on PATH, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    page = browser.new_page()
    errors: list[object] = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "request",
        lambda request: None if "//127.0.0.1:" in request.url else errors.append(request.url),
    )
    if directory := os.environ.get("HEADWARD_PAGE"):
        page.route(
            re.compile(r":\d+/[\w.]*$"),
            lambda route: route.fulfill(
                path=Path(directory, route.request.url.split("/")[-1] or "index.html")
            ),
        )
    yield page
    page.close()
    assert not errors


@pytest.fixture
def serve(page: Page) -> Iterator[Serve]:
    """Starts a server and opens its page."""
    servers: list[subprocess.Popen[str]] = []

    def start_server(*options: str | Path) -> subprocess.Popen[str]:
        command = [BINARY, "serve", "--port", "0", *options]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        assert server.stdout
        page.goto(re.findall(r"http://\S+", server.stdout.readline())[0])
        expect(page.locator("#grammar")).to_contain_text("loaded")
        return server

    yield start_server
    for server in servers:
        server.kill()
        server.communicate()


def submit_sentence(page: Page, sentence: str) -> None:
    page.get_by_label("Sentence").fill(sentence)
    page.keyboard.press("Enter")


def select_tab(page: Page, name: str) -> None:
    page.locator("nav").get_by_role("button", name=name).click()
