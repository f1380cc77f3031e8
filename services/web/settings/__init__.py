"""Settings on the page, and how a change reaches the file and the services."""
