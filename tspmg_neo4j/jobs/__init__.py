"""Analyses that are asked for by a `TspmgJob` node or a `CALL`, and the workers that run them."""
