"""Names that every docstring example may use."""

import numpy as np
import pytest

import gradviz as gv


@pytest.fixture(autouse=True)
def _docstring_names(doctest_namespace):
    doctest_namespace.update(gv=gv, np=np)
