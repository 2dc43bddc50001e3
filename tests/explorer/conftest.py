import pytest
from browser import launched, watched_page

import tspmg_neo4j as tspmg


@pytest.fixture(scope="module")
def browser(chromium):
    with launched(chromium) as running:
        yield running


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def library():
    return tspmg.datasets.demo_library()


@pytest.fixture(scope="module")
def explorer(library):
    with tspmg.explore(library, noun="papers", verb="cite", browser=False) as running:
        yield running
