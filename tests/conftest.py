import matplotlib
import pytest
from hypothesis import settings

from srm_nb import load_digits

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits():
    return load_digits()


@pytest.fixture
def seeded_audits(monkeypatch):
    """For jobs, whose audits take their seed from the system."""
    monkeypatch.setattr("secrets.randbits", lambda bits: 0)
