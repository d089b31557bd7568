"""Running tasks on threads, on processes or on a Dask cluster. It knows nothing of imagery."""
