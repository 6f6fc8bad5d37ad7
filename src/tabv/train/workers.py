"""Worker processes. These matrices are too small to share between cores, so each job has one."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor


def use_one_core() -> None:
    """Call before JAX's first computation. Workers inherit it."""
    os.environ.setdefault("PJRT_NPROC", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # workers share a GPU


def workers(count: int) -> ProcessPoolExecutor:
    """Ctrl-C ends them at once: the last checkpoint is already on disk."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(count, context, signal.signal, (signal.SIGINT, signal.SIG_DFL))
