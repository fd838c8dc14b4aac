"""A time limit that holds on every platform, whatever SymPy or a user's `symbolic=` is doing."""

import contextvars
import ctypes
import threading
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

    leaving = threading.Lock()  # so that a worker which has finished is never interrupted
    worker = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    worker.start()
    try:
        finished.wait(min(seconds, threading.TIMEOUT_MAX))
    finally:
        with leaving:
            if not finished.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_Stop)
                )
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError
    return results[0]
