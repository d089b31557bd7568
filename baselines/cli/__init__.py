"""What the commands share. It never imports PyTorch, so that `--help` is fast."""
