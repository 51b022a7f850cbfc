"""Devices, pretrained models, worker processes, and running a stage in one process or several."""
