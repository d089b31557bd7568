"""How a map lies on the imagery: drawn by `overlay`, and measured by `align`."""
