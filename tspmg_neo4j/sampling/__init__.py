"""The two-step sampler, and what a sample can promise."""
