"""A worker process. It reads jobs and orders from its parent, and ends when the parent does."""

import contextlib
import os
import pickle
import queue
import sys
import threading

from convscope.jobs.protocol import Job, Orders, guarded
from convscope.startup import collect_rarely


class _Inbox:
    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self.orders = Orders()
        self.ready = threading.Event()

    def listen(self) -> None:
        pipe = os.fdopen(sys.stdin.fileno(), "rb")
        try:
            while pipe.peek(1):
                self.ready.wait()  # reading a job imports modules, and must not race `main`
                message = pickle.load(pipe)
                if isinstance(message, Orders):
                    self.orders = message
                else:
                    self.orders = Orders()
                    self.jobs.put(message)
        finally:
            os._exit(0)


def main() -> None:
    collect_rarely()
    outbox = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print is not a message
    inbox = _Inbox()
    threading.Thread(target=inbox.listen, daemon=True).start()
    from convscope.jobs.kinds.train import job as train

    train.warm_up()
    inbox.ready.set()
    with contextlib.suppress(BrokenPipeError):
        while True:
            for event in guarded(inbox.jobs.get(), lambda: inbox.orders):
                pickle.dump(event, outbox)
                outbox.flush()
            pickle.dump(None, outbox)
            outbox.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
