"""genlace beside its peers: ``python -m benchmarks [ROW ...]``."""
