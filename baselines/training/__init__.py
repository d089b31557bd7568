"""Training a model into a run folder, resuming it, and using a finished run."""
