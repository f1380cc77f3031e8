"""`doctor`: tries what Deskmate depends on, and gives the cure for each fault."""
