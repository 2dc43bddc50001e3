// All runs. Only the name and the format's version are read from a run in a format other than $versions.
// A property of the wrong type is given as null.
MATCH (run:TspmgRun) WHERE size(labels(run)) = 1 OR run.writeId IS NOT NULL
WITH run, CASE WHEN run.formatVersion IN $versions THEN run END AS known
RETURN toStringOrNull(run.name) AS name,
       CASE WHEN known.written IS :: ZONED DATETIME NOT NULL
            THEN toString(datetime({datetime: known.written, timezone: 'Z'})) END AS written,
       CASE WHEN known.length IS :: INTEGER THEN known.length END AS length,
       CASE WHEN known.method IS :: STRING THEN known.method END AS method,
       CASE WHEN known.exact IS :: BOOLEAN THEN known.exact END AS exact,
       CASE WHEN known.patterns IS :: INTEGER THEN known.patterns END AS patterns,
       CASE WHEN run.formatVersion IS :: INTEGER THEN run.formatVersion END AS format_version
ORDER BY name
