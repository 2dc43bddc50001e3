"""The one definition of the options: `random_seed` in Python, `--random-seed` in a shell, `randomSeed` on a job."""
