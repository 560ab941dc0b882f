"""Running `beacon sync` at intervals, under cron, systemd or launchd.

There is one job for all runtimes and one for each, and they can stand side by side. The scheduler's
own files are the only record of a job, so `status` reports what will really run.
"""
