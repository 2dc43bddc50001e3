"""One graph under the test of chance: what is expected of its patterns, and the ties of each hop."""

from functools import cached_property

import numpy as np

from tspmg_neo4j.chance.discoveries import MOST_CREDIT
from tspmg_neo4j.chance.echoes import Echoes
from tspmg_neo4j.chance.model import Chance, Peers
from tspmg_neo4j.chance.ties import CANDIDATES, StrongPairs, Ties, strongest_pairs
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.runtime.arrays import Array, Mask
from tspmg_neo4j.search.constraints import Constraints

_BEAM_CANDIDATES = 400  # over all hops, in the plan's last step


class Analysis:
    """Each part is computed when it is first asked for, which only a graph that `has_hops` allows."""

    def __init__(self, options: DiscoverOptions, evidence: Evidence) -> None:
        self.options = options
        self.evidence = evidence
        self.builder = RowBuilder(evidence)
        self.has_hops = bool(options.length and evidence.counter.total)
        self._candidates: dict[int, StrongPairs] = {}
        self._ties: dict[int, Ties] = {}

    @cached_property
    def chance(self) -> Chance:
        peers = Peers(self.evidence.counter, timed=bool(self.options.time_order))
        return Chance(self.evidence.counter, self.builder.catalogue, peers)

    @cached_property
    def echoes(self) -> Echoes:
        return Echoes(self.chance.peers.positions, self.builder.catalogue)

    def ties(self, hop: int) -> Ties:
        if hop not in self._ties:
            self._ties[hop] = self.tested(hop, self.candidates(hop))
        return self._ties[hop]

    def tested(self, hop: int, candidates: StrongPairs) -> Ties:
        assert self.options.significance
        credit = 1 if self.options.rank_by == "asymmetry" else MOST_CREDIT  # a false pair always looks one-sided
        return Ties(self.chance, hop, candidates, self.echoes, self.options.significance, credit)

    def candidates(self, hop: int) -> StrongPairs:
        if hop not in self._candidates:
            most = _BEAM_CANDIDATES // self.options.length if self.evidence.beam else CANDIDATES
            self._candidates[hop] = self.strongest(hop, self.options.min_lift, most)
        return self._candidates[hop]

    def strongest(self, hop: int, min_lift: float | None, most: int) -> StrongPairs:
        """Search a hop for its strongest pairs, those with one item at both ends included."""
        least = max(self.options.min_frequency or 0, self.builder.least_frequency)
        return strongest_pairs(self.chance, hop, self._questions(hop), self.echoes.item_counts, min_lift, least, most)

    def items_in(self, numbers: Array) -> Mask:
        """Tell for each item whether one of these itemsets has it."""
        found = np.zeros(len(self.evidence.items), bool)
        for itemset in self.builder.catalogue.distinct(numbers)[0]:
            found[list(itemset)] = True
        return found

    def _questions(self, hop: int) -> list[Constraints]:
        """Return the constraints on a hop's pairs. An included item may stand at another hop, or at this one."""
        options = self.options
        last = options.length - 1
        own = {
            "length": 1,
            "distinct_items": False,
            "starts_with": options.starts_with if hop == 0 else (),
            "ends_with": options.ends_with if hop == last else (),
        }
        included = [(), *((item,) for item in options.include_items)] if last else [options.include_items]
        asked = [options.model_copy(update=own | {"include_items": items}) for items in included]
        questions = [Constraints.of(question, self.evidence.items) for question in asked]
        for constraints in questions:  # where an end is given, each hop goes on from the one before
            if options.starts_with and hop > 0:
                constraints.permitted[0] &= self._reached(hop - 1, end=1)
            elif options.ends_with and not options.starts_with and hop < last:
                constraints.permitted[1] &= self._reached(hop + 1, end=0)
        return questions

    def _reached(self, hop: int, end: int) -> Mask:
        pairs = self.ties(hop).all() if self.options.significance else self.candidates(hop).pairs
        return self.items_in(pairs[:, end])
