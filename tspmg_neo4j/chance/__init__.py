"""Whether a pattern, or a change, beats chance."""
