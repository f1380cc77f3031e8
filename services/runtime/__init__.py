"""What more than one process needs. Nothing here imports a service.

Being a service    service, shell, bus, watchdog, crashes, lifetime
The instance       settings, paths, processes, control, engines, hosts, privacy, command
Stored state       conversation_file, page_key, pairing, uplink
Time               clocks
The chat model     chat/, speakable
Sound and speech   pcm, inference, speech/
Outside devices    call/, robot
"""
