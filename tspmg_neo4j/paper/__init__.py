"""The source paper's bounds on the sample size, and its measures of an estimate."""
