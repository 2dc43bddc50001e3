"""What a worker lets jobs read and spend."""

from pathlib import Path

from pydantic import Field

from tspmg_neo4j import limits
from tspmg_neo4j.options.base import Names, Options


class WorkerOptions(Options):
    """The options of `run_worker`."""

    allow_properties: Names = Field((), description="Properties that jobs may read, besides transactions.")
    allow_labels: Names = Field((), description="The only labels that jobs may read. Needed where Neo4j has roles.")
    allow_links: bool = Field(False, description="Let jobs link their runs to your nodes.")
    views: Path | None = Field(None, description="A TOML file of views, Cypher ones too, that jobs may name.")
    max_seconds: float = Field(3600, gt=0, description="Longest time that one job may mine.")
    max_k: int = Field(10_000, ge=1, lt=limits.MAX_ROWS, description="Most rows of one job.")
    max_length: int = Field(6, ge=0, le=limits.MAX_LENGTH, description="Most hops of one job.")
    max_samples: int = Field(5_000_000, ge=1, le=limits.MAX_SAMPLES, description="Most samples of one job.")
    concurrency: int | None = Field(None, ge=1, le=limits.MAX_CONCURRENCY, description="Most threads: the cores.")
    cache_megabytes: float = Field(1000, ge=0, description="Most memory for the graphs and answers kept for maxAge.")
    min_every: float = Field(1, gt=0, description="Fewest seconds between the turns of a standing job.")
    lease_seconds: float = Field(30, ge=1, le=86_400, description="Silence after which another worker takes a job.")
    max_attempts: int = Field(3, ge=1, description="Tries before a job that is never finished fails.")
