// Give the call $token its $rows. The plugin then deletes the job.
CALL tspmg.worker.answer($token, $rows)
