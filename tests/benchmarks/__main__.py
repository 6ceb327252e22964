"""Print the tables of the named parts, or of all parts. Usage: ./run bench [PART ...]"""

import os
import sys
import tempfile
from importlib import import_module

from tests.benchmarks.timing import read_cpu_ticks

# For each part, its module and then the functions that print its tables.
PARTS = {
    "engine": ("engine_times", "time_designs", "time_baselines", "time_headlines", "time_coverage_and_planning"),
    "command": ("engine_times", "time_command"),
    "large": ("engine_times", "time_large_inputs"),
    "spatial": ("spatial_times", "time_published_studies", "time_large_studies"),
    "start": ("start_up", "time_start_up"),
    "keys": ("window_times", "measure_keystrokes", "measure_drags"),
    "files": ("window_times", "measure_files", "measure_heavy_jobs", "measure_edits", "measure_large_sheet"),
    "memory": ("window_times", "measure_memory"),
    "known-truth": ("known_truth", "report_published_cases"),
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"No part is called {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
with tempfile.TemporaryDirectory() as home:
    # One BLAS thread, as in the application, and a home directory without the user's settings or recovery files.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "HOME": home, "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
    # Otherwise Unseen would be recompiled at each launch, whereas its libraries are precompiled.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    initial_busy_ticks, initial_steal_ticks = read_cpu_ticks()
    for part in sys.argv[1:] or PARTS:
        module_name, *function_names = PARTS[part]
        for function_name in function_names:
            getattr(import_module(f"tests.benchmarks.{module_name}"), function_name)()
    final_busy_ticks, final_steal_ticks = read_cpu_ticks()
    busy_ticks = final_busy_ticks - initial_busy_ticks
    steal_ticks = final_steal_ticks - initial_steal_ticks
    if steal_ticks:
        steal_fraction = steal_ticks / (busy_ticks + steal_ticks)
        print(f"\nThe host of this virtual machine took {steal_fraction:.0%} of its processor time.")
