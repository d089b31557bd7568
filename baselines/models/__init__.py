"""The networks and the trees, the settings that define them, and the machine that runs them."""
