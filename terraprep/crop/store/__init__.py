"""The dataset folder while `crop` adds to it. Only `store.Store` is used from outside."""
