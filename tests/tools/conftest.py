import pytest
from click.testing import CliRunner

from astragal.cli import main


@pytest.fixture
def astragal():
    """Runs a command in this process."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
