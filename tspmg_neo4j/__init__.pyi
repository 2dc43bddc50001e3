from .errors import CancelledError as CancelledError
from .errors import TimeLimitError as TimeLimitError
from .errors import TooLargeError as TooLargeError
from .errors import TspmgError as TspmgError
from .graph.graph import Graph as Graph
from .monitor import Monitor as Monitor
from .result import Result as Result
