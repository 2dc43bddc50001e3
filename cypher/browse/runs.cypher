// The stored runs, newest first. Where `exact` is false, every figure of the run is an estimate.
MATCH (run:TspmgRun)
RETURN run.name AS name, run.written AS written, run.length AS length, run.patterns AS patterns,
       run.method AS method, run.exact AS exact
ORDER BY written DESC, name
