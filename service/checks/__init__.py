"""The larger checks of `beacon doctor`, which `service/doctor.py` runs."""
