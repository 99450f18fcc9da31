"""What `benchmarks.fuzz` calls. Each module lists its own `TARGETS`."""
