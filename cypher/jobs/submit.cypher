// Ask for an analysis. Any running `tspmg worker` picks it up. Options are those of Python, in camelCase.
CREATE (:TspmgJob {name: 'topics', nodeLabels: ['Paper'], relationshipTypes: ['CITES'], length: 2, k: 100});
