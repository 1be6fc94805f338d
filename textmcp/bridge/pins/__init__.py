"""What runs inside a runtime, for the part of a clock or seed that tracing does not reach."""
