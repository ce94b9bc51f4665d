"""signalled.py SIGNAL MODIFY|RENAME FOLDER COMMAND...

Runs the command, and has the kernel signal it as it first writes, or renames, a file in the
folder. Prints how it ended.
"""

import fcntl
import os
import signal
import sys

name, event, folder, *command = sys.argv[1:]
child = os.fork()
if child == 0:
    # The test runner may ignore it.
    signal.signal(signal.Signals[name], signal.SIG_DFL)
    watched = os.open(folder, os.O_RDONLY)
    os.set_inheritable(watched, True)
    fcntl.fcntl(watched, fcntl.F_SETSIG, signal.Signals[name])
    fcntl.fcntl(watched, fcntl.F_NOTIFY, getattr(fcntl, f"DN_{event}"))
    os.execvp(command[0], command)
code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
print(f"ended by {signal.Signals(-code).name}" if code < 0 else f"exit {code}")
