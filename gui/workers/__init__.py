"""The single background thread, and the jobs that it runs."""
