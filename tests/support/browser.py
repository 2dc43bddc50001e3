"""A real Chromium, which reaches nothing but the page under test."""

from contextlib import contextmanager

_QUIET = ["disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"]
# The texts of the pairs of labels in the visible pictures whose boxes meet, as the browser sets them.
OVERLAPS = """() => {
    const labels = [...document.querySelectorAll("svg.map text")].filter((label) => label.checkVisibility());
    const boxes = labels.map((label) => [label.firstChild.data, label.getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
    const pairs = boxes.flatMap((one, n) => boxes.slice(n + 1).filter((other) => meet(one[1], other[1])).map(
        (other) => [one[0], other[0]]));
    return labels.length ? pairs : "no labels";
}"""
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


@contextmanager
def launched(path):
    """Keep this short: Playwright runs an event loop in this thread, which would trouble other tests."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[f"--{flag}" for flag in _QUIET])
        yield browser
        browser.close()


@contextmanager
def watched_page(browser):
    """Fail if a script throws, a dialog opens, or anything is asked of another host."""
    faults = []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(request.url)

    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("request", check)
    yield page
    page.close()
    assert not faults


def drawn(page):
    """Wait until the explorer has drawn every panel."""
    page.wait_for_selector("html[data-drawn]")


def visit(page, url):
    page.goto(url)
    drawn(page)


def click(page, selector):
    page.locator(selector).first.click()
    drawn(page)


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]
