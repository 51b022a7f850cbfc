"""The DVC stages. Each reads parameters and tables, calls the library, and writes tables."""
