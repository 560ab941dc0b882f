"""Runs `beacon sync` at intervals, under cron, systemd or launchd.

There can be one job for all runtimes and one for each, side by side. The scheduler's own files are
the only record of a job, so `status` reports what will really run. `manage.py` is the entry point,
and `cron.py`, `systemd_timer.py` (systemd) and `launchd_agent.py` (launchd) are the schedulers.
"""
