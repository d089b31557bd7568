"""The dataset folder while `crop` adds to it. A run uses it only through `store.Store`."""
