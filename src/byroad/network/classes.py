"""Recognise road classes in a road file's columns."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from byroad.network.roles import Classified, Roles

Mode: TypeAlias = Literal["all", "walk", "drive"]


def classify(attributes: pd.DataFrame, mode: Mode) -> Classified:
    """Say which lines are roads in use for `mode`, and the role of each."""
    return Classified(None, np.ones(len(attributes), bool), Roles.plain(len(attributes)), {})
