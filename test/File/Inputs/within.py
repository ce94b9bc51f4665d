"""within.py ALLOCATED RESIDENT COMMAND...: fails if the command needs more megabytes than these."""

import resource
import subprocess
import sys

allocated, resident = (int(limit) * 10**6 for limit in sys.argv[1:3])
resource.setrlimit(resource.RLIMIT_DATA, (allocated, allocated))
subprocess.run(sys.argv[3:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
assert peak <= resident, f"{peak:,} bytes were resident"
