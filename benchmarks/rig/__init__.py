"""What the benchmarks stand on: origins, databases, the product and its peers."""
