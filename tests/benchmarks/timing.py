"""Measuring time and memory, and printing the results as Markdown tables."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]


def measure_seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure_median(action, make_input, repeats=25):
    """Return the median time of `action(make_input())` in seconds, excluding `make_input` and one warm-up run."""
    action(make_input())
    return median(measure_seconds(action, make_input()) for _ in range(repeats))


def format_ms(duration_seconds):
    milliseconds = duration_seconds * 1e3
    return f"{milliseconds:.1f} ms" if milliseconds < 20 else f"{milliseconds:,.0f} ms"


def print_heading(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def read_cpu_ticks():
    """Return the busy time and the hypervisor's steal time since boot, in ticks. Both are 0 except on Linux."""
    if sys.platform != "linux":
        return 0, 0
    user, nice, system, *_, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return user + nice + system, steal


def get_peak_megabytes():
    if sys.platform == "linux":
        # getrusage would include the peak of the parent process.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    import resource  # noqa: PLC0415 - not on Windows

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def run_in_subprocess(module, *arguments):
    """Run the benchmark `module` in a new process, which isolates its peak memory, and return its output's tokens."""
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
