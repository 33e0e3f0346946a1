"""What a manager can do. The command line and the manager's page both call these."""
