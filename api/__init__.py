"""The web process: GraphQL on Flask. It reads and writes the database and calls nobody."""
