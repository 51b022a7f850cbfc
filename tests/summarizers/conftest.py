from dataclasses import replace

import pytest

from perducer_core.summarizers.base import Decoding


@pytest.fixture(scope="session")
def decoding():
    """Make a `Decoding`: that of a greedy headline, with any changes."""
    headline = Decoding("headline", 10, 25, temperature=0, top_p=0.9, seed=0, language="en")
    return lambda **changes: replace(headline, **changes)


@pytest.fixture(scope="session")
def article():
    """Four sentences, of 11, 13, 12 and 3 words."""
    return (
        "The ferry to Quillmere will stop running for the whole winter. "
        "Repairs to its hull will cost the harbour board 165,000 pounds this year. "
        "Island pupils will sleep at a hostel until the ferry comes back. "
        "Nobody is pleased."
    )
