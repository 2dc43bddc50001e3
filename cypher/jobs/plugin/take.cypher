// What the call $token asks. No row means that its caller has gone.
CALL tspmg.worker.take($token) YIELD protocol, release, question, keys
