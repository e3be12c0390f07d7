"""For the processes that are ours: the command, the server and the workers."""

import gc

NEW_OBJECTS_A_COLLECTION = 20_000


def collect_rarely() -> None:
    """Importing PyTorch makes millions of lasting objects, and no garbage worth looking for."""
    gc.set_threshold(NEW_OBJECTS_A_COLLECTION)
