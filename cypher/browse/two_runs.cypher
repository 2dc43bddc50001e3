// Each pattern of one run, with its rank in another. A null means that it is not among the other's rows, not that it
// never occurs: `tspmg compare` finds the true rises and falls.
WITH 'topics' AS name, 'topics last year' AS otherName
MATCH (run:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)
MATCH (other:TspmgRun {name: otherName})
OPTIONAL MATCH (other)-[:FOUND]->(same:TspmgPattern {itemsets: p.itemsets})
RETURN p.text AS pattern, p.rank AS rank, same.rank AS otherRank,
       p.frequency AS frequency, same.frequency AS otherFrequency, run.exact AND other.exact AS exact
ORDER BY rank
