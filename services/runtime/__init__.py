"""What every process stands on: the bus, the service shell and the settings."""
