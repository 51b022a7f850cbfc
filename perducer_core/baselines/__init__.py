"""The systems that PerDucer is compared with: frozen ones (`compare`) and trained ones (`rivals`)."""
