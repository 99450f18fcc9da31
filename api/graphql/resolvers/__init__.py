"""The fields of Query and Mutation: who is asking, one call into `models`, the result."""
