"""From the ties that beat chance to the rows of `discover` and `themes`."""
