import gc
import os
import sys

from sfabc.cli import main

if __name__ == "__main__":
    # Our matrices are small: BLAS threads would only spin beside the ones that --threads asks for.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    status = main()
    gc.freeze()
    sys.exit(status)
