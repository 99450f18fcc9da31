"""Benchmarks. docs/performance.md has their commands, methods and results."""
