from datetime import datetime

import pytest

from services.foreground.commands.understanding import Understanding


@pytest.fixture(scope="session")
def understanding(store):
    """It is always two in the afternoon."""
    return Understanding(store, now=lambda: datetime(2030, 3, 5, 14, 0))
