"""A throw-away Label Studio and people to use it, for the demo, the tests and the benchmarks."""
