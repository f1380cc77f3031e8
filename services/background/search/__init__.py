"""From a question to a spoken answer that names its source."""
