// End the wait of all workers that listen.
CALL tspmg.worker.ring()
