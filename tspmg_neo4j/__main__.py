from tspmg_neo4j.cli import main

main()
