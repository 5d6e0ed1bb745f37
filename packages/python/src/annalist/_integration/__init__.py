"""What the integrations with frameworks share. Nothing here imports a framework."""
