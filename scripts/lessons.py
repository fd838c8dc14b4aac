"""Run the lessons, or the named ones, and store their outputs."""

import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    notebook, start = nbformat.read(path, 4), time.monotonic()
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.coalesce_streams = True
    client.execute()
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)  # it would be dead; its picture follows it
    nbformat.write(notebook, path)
    print(f"{path.name}: {time.monotonic() - start:.0f} s, {path.stat().st_size // 1000} KB")


if __name__ == "__main__":
    everything = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
    for lesson in map(Path, sys.argv[1:] or everything):
        refresh(lesson)
