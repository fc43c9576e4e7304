import numpy as np
import pandas as pd
import pytest
import toys
from browsing import MARKUP, chromium
from tile_server import tile_server

import byroad


@pytest.fixture(scope="session")
def town_knn():
    network, homes = toys.town()
    return byroad.RoadKNN(network, n_neighbors=8, weights="power", power=1, decay=None).fit(homes, homes["price"])


@pytest.fixture(scope="session")
def town_boost():
    """Its target, one column and one category are named with markup."""
    network, homes = toys.town()
    price = homes.pop("price").rename(f"price {MARKUP}")
    homes[MARKUP] = np.where(np.arange(len(homes)) % 3, MARKUP, "plain")
    homes["garden"] = np.arange(len(homes)) % 2 == 0
    homes["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(homes)), "D")
    return byroad.RoadBoost(network).fit(homes, price)


@pytest.fixture
def tiles(tmp_path, monkeypatch):
    monkeypatch.setenv("BYROAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with tile_server() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
