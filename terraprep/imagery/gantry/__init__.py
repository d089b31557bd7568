"""The frames of TERRA-REF's gantry: raw captures and GeoTIFFs, in folders or tar archives."""
