// Wait for up to $milliseconds until the plugin has rung another number of times than $heard. It rings for each call.
CALL tspmg.worker.listen($heard, $milliseconds)
