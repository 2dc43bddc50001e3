// The rows of a user's query, grouped by their vertex, in a few large records. A null, which collect would drop, is false.
CALL () {
{{query}}
}
WITH coalesce({{owner}}, false) AS owner, {{columns}} AS columns
WITH collect(owner) AS owners, collect(columns) AS lists
UNWIND range(0, size(owners) - 1, {{page}}) AS start
RETURN owners[start..start + {{page}}] AS owners, lists[start..start + {{page}}] AS lists
