"""dask-keep.py MIB: one of two Dask workers holds that much. Each may have half of the request."""
import os
import sys
import time

from distributed import Client


def keep(mib):
    data = b"x" * (mib << 20)
    time.sleep(1)
    return len(data) >> 20


if __name__ == "__main__":
    limit = int(os.environ["SLURM_MEM_PER_NODE"]) << 19
    with Client(n_workers=2, threads_per_worker=1, memory_limit=limit, dashboard_address=None,
                host="127.0.0.1") as client:
        print("kept", client.submit(keep, int(sys.argv[1])).result(), "MiB")
