"""The productions that programs are made of. Each takes a `Scope` and returns `Code` that is valid in it."""
