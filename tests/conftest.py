"""Applies to every suite. Being here, it also lets each of them import support.py."""

import pytest

pytest.register_assert_rewrite("support")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Leaves out the long runs that were not asked for. Skipping them would suggest that something is missing."""
    unwanted = [item for item in items
                if not all(config.getoption(mark.args[0], False) for mark in item.iter_markers("only_with"))]
    config.hook.pytest_deselected(items=unwanted)
    items[:] = [item for item in items if item not in unwanted]
