"""What every other folder builds on.

`settings`, `task` and `tables` say what a run reads and writes, and `files`, `paths` and `cache` store it.
`stage` starts a stage, in `parallel` or `distributed`. `pretrained`, `device` and `generation` run models.
"""
