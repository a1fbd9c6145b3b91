"""Real Chromium. A test fails if its page logs an error, or asks any other host for anything."""

import pytest

OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="package")
def chromium(installed):
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=30_000)
    path = installed("chromium")
    with api.sync_playwright() as playwright:
        flags = ["--disable-gpu", "--no-first-run", *OFFLINE.split()]
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser.new_page(viewport={"width": 1280, "height": 800})


@pytest.fixture
def page(chromium):
    trouble = []

    def request(made):
        if not made.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            trouble.append(made.url)

    def console(message):
        if message.type == "error":
            trouble.append(message.text)

    listeners = {"request": request, "console": console, "pageerror": lambda e: trouble.append(e)}
    for event, listener in listeners.items():
        chromium.on(event, listener)
    yield chromium
    chromium.goto("about:blank")
    for event, listener in listeners.items():
        chromium.remove_listener(event, listener)
    assert trouble == []
