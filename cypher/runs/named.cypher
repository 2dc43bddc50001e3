// A row if a run or a draft has the name $name. While one becomes the other, the index of names may find neither.
MATCH (n:TspmgRun|TspmgDraft) WHERE toStringOrNull(n.name) = $name
RETURN true AS found LIMIT 1
