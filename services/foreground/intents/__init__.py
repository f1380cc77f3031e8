"""Which tool a turn asks for, or whether it is talk, or a request that no tool covers."""
