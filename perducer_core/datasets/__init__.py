"""One module for each data format. `load` detects which one a folder holds."""
