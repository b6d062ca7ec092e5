"""Running a model on a task: registry, fold processes and checkpoints."""
