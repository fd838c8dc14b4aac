"""The lessons as exercises. nbval compares their stored outputs."""

import copy
import re

import nbformat
import pytest
from nbclient import NotebookClient

from gradviz.classroom.lab import lessons

RIGHT = re.compile(r"✓ Right|PASS|No findings|(\d+) of \1: all right")
each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def printed(cell):
    return "".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)


def solved(notebook):
    """The lesson with each solution run after its exercise, and before the marking."""
    notebook, solutions = copy.deepcopy(notebook), tagged(notebook, "solution")
    for exercise, solution in zip(tagged(notebook, "exercise"), solutions, strict=True):
        exercise.source += "\n" + re.search(r"```python\n(.*)```", solution.source, re.DOTALL)[1]
    return notebook


def complaints(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.text for output in outputs if output.get("name") == "stderr"]


@each_lesson
def test_as_it_is_handed_out(path):
    notebook, text = nbformat.read(path, 4), path.read_text("utf-8")
    marks = [printed(cell) for cell in tagged(notebook, "marks")]
    assert marks and all(marks) and not any(map(RIGHT.match, marks))
    assert "Predict" in text and path.stat().st_size < 1_000_000 and not complaints(notebook)
    assert all(path.with_name(link).exists() for link in re.findall(r"\(([\w-]+\.ipynb)\)", text))


@each_lesson
def test_every_solution_earns_its_mark(path, tmp_path):
    notebook = solved(nbformat.read(path, 4))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert [text for text in map(printed, tagged(notebook, "marks")) if not RIGHT.match(text)] == []
    assert complaints(notebook) == []
