"""What every process runs on: the bus, the service shell, the settings and the process table.

The bus            bus, turn_state
A service          service, shell, main_thread, health, watchdog, crash_backoff, lifetime
Settings           settings, settings_types, settings_loader, settings_sources, keys
Other hosts        hosts, http_errors
The process table  processes, supervisor
The machine        paths, files, clocks, command_name
"""
