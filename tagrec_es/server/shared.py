"""What all the namespaces of one worker share: threads, bounds and metrics."""

from __future__ import annotations

import threading

from tagrec_es.server.bodies import Memory
from tagrec_es.server.metrics import Metrics
from tagrec_es.server.pools import Pool
from tagrec_es.server.starting_syncs import StartingSyncs


class Shared:
    """Make this before the fork, and call `run_as` in each worker.

    Args:
        workers: How many workers there will be.
        max_body: How many bytes a body may have, or one line of a stream.
        max_calls: How many calls of each kind may be running or waiting.
    """

    def __init__(self, workers: int, max_body: int, max_calls: int) -> None:
        self.workers = workers
        self.metrics, self.memory = Metrics(workers), Memory(max_body)
        self.starting_syncs = StartingSyncs(workers)
        self.stopping = threading.Event()
        """Is set when the worker has been told to stop."""
        # Suggestions mostly compute, and more threads would only take turns. Writes mostly wait.
        self.suggesting, self.short, self.long = Pool(8, max_calls), Pool(32, max_calls), Pool(8, max_calls)
        # The second token's batches must take neither the owner's threads nor most of the processor.
        self.second_tokens_long = Pool(2, max_calls)
        self.free_trainings = threading.Semaphore(2)
        """A training takes all the processor that it can get, so few run in the background."""

    def run_as(self, worker: int) -> None:
        """Say, after a fork, which of the workers this process is."""
        self.metrics.open_files()
        self.starting_syncs.use_row(worker)
