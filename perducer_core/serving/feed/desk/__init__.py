"""The editors' desk: its `routes`, the `queue` and its `stories`, the test's `results`, and each `page`."""
