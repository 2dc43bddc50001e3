"""Removes a graph whose hubs are too much for the usual emptying of the test server."""


def remove_afterwards(request, driver):
    def remove():
        with driver.session(bookmark_manager=driver.execute_query_bookmark_manager) as session:
            session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 5000 ROWS").consume()

    request.addfinalizer(remove)
