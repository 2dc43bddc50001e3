"""Files, frames and text become a `Graph`."""
