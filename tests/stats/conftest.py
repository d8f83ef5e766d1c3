import numpy as np
import pytest


@pytest.fixture(autouse=True)
def quiet_numpy():
    """NaN and infinity are results here, as they are when a policy is decided."""
    with np.errstate(all="ignore"):
        yield
