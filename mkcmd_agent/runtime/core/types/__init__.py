"""From Python's type annotations to validation.

Each supported type has a `Shape`, which gives its JSON Schema, converts a caller's value to it, and
validates a result against it. `ShapeBuilder` picks the shape for an annotation.
"""
