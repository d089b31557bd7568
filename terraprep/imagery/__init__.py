"""Finding imagery and reading its pixels, with one subpackage for each kind."""
