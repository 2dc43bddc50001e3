// Keep an answer current: workers run this job again an hour after each end. tile.cypher reads it.
CREATE (:TspmgJob {name: 'topics', nodeLabels: ['Paper'], relationshipTypes: ['CITES'], length: 1, k: 10, every: '1h'});
