// All runs. Only the name and the format's version are read from a run in a format other than $version.
MATCH (run:TspmgRun)
WITH run, CASE WHEN run.formatVersion = $version THEN run END AS known
RETURN run.name AS name, toString(known.written) AS written, known.length AS length, known.method AS method,
       known.exact AS exact, known.patterns AS patterns, run.formatVersion AS format_version
ORDER BY name
