"""The processes of the service, and the supervisor that keeps them running."""
