"""Real headless browsers that reach loopback alone, and servers for them to visit."""

import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from byroad.views.server.app import address_of, listen, web_server

DESKTOP, PHONE = {"width": 900, "height": 600}, {"width": 375, "height": 700}
MARKUP = "</script><b>$x^$"  # breaks a page, or a picture, that takes it for more than text

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            pytest.skip("no browser: put `chromium` on PATH, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def firefox():
    """Give a Selenium driver, as Playwright can't drive a stock Firefox."""
    program, driver = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("no Firefox: put `firefox` and `geckodriver` on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0, "webgl.force-enabled": True}.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


@contextmanager
def visit(browser, url, **device):
    """Open a map. On leaving, the console must be clean, and nothing may have been asked of the outside."""
    complaints = []

    def refuse(route):
        complaints.append(f"asked for {route.request.url}")
        route.abort()

    def hear(message):
        if "GPU stall due to ReadPixels" not in message.text:  # software WebGL's note on how frames are shown
            complaints.append(message.text)

    with browser.new_context(**{"viewport": DESKTOP} | device) as context:
        context.route(lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", refuse)
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("console", hear)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto(url)
        try:
            settle(page)
            yield page
        finally:
            assert not complaints, complaints


def settle(page):
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')", polling=50)


@contextmanager
def serving(app):
    """Run an app on a free port of loopback, and give its URL."""
    with listen("127.0.0.1", 0) as listener:
        server = web_server(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield address_of(listener)
        finally:
            server.should_exit = True
            thread.join()
