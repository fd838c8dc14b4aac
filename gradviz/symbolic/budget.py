"""A time limit that holds on every platform, whatever SymPy or a user's `symbolic=` is doing."""

import contextvars
import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class _Stop(BaseException):
    """Raised inside the worker. It is no Exception, so that nothing there catches it."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, or a TimeoutError. It must alter nothing of the user's.

    It runs in a thread, so that the caller can stop waiting; the thread is then told to end.
    """
    if seconds <= 0:
        raise TimeoutError
    results: list[T] = []
    errors: list[Exception] = []
    finished = threading.Event()

    def run() -> None:
        with suppress(_Stop):
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)
            finally:
                with leaving:
                    finished.set()

    def stop() -> None:
        with leaving:
            if finished.is_set():
                return
            if not _is_importing(worker):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_Stop)
                )
                return
        later = threading.Timer(0.05, stop)  # half an import would leave SymPy broken
        later.daemon = True
        later.start()

    leaving = threading.Lock()  # so that a worker which has finished is never interrupted
    worker = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    worker.start()
    try:
        finished.wait(min(seconds, threading.TIMEOUT_MAX))
    finally:
        stop()
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError
    return results[0]


def _is_importing(thread: threading.Thread) -> bool:
    frame = sys._current_frames().get(thread.ident or 0)
    files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)] if frame else []
    return any("importlib._bootstrap" in file for file in files)
