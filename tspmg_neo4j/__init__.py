"""Top-k sequential patterns along the paths of a Neo4j graph.

Each name is imported when it is first used, so that importing the package takes no time.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
