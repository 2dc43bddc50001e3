"""Speed targets, as ratios against a peer in the same run. Run one as `python -m benchmarks.NAME`."""
