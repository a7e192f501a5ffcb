from collections.abc import Iterator

import pytest
from selenium.webdriver import Chrome

from browser import chromium, console_errors, requests
from report_support import HERE, Report, record_source, report


@pytest.fixture(scope="session")
def faults(tmp_path_factory: pytest.TempPathFactory) -> Report:
    return report(record_source(tmp_path_factory.mktemp("faults"), HERE / "programs" / "faults.c"))


@pytest.fixture(scope="session")
def shared_browser() -> Iterator[Chrome]:
    with chromium() as started:
        yield started


@pytest.fixture
def browser(shared_browser: Chrome) -> Iterator[Chrome]:
    """Fails the test if its last page logged an error, or asked for anything but itself."""
    yield shared_browser
    assert console_errors(shared_browser) == []
    page = shared_browser.current_url.partition("#")[0]
    assert {address.partition("#")[0] for address in requests(shared_browser)} == {page}
