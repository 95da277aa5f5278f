import os

import tqdm  # noqa: F401  (reads its settings on import, so this process keeps its bars)

# On a slow machine a notebook would print a progress bar that its stored output lacks.
os.environ["TQDM_DISABLE"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads only slow such small matrices
