"""`doctor`: checks what Deskmate depends on, and suggests a fix for each problem."""
