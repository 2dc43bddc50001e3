// Drop a constraint or an index.
DROP {{kind}} {{name}} IF EXISTS
