"""The `deskmate` command. As the composition root, it alone may import the services."""
