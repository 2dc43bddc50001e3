// The rows of a user's query, a record each. This is slow, but the server holds nothing.
CALL () {
{{query}}
}
RETURN coalesce({{owner}}, false) AS owner, {{columns}} AS columns
