# Runs a command, and writes what it used to descriptor 3. Node cannot ask that of a child.
import json, os, subprocess, sys, time

started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
cost = {
    "seconds": time.perf_counter() - started,
    "processorSeconds": usage.ru_utime + usage.ru_stime,
    "peak": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
}
os.write(3, json.dumps(cost).encode())
sys.exit(os.waitstatus_to_exitcode(status))
