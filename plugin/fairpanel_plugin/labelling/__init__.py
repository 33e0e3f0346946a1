"""From a project's tasks to the predictions that they should hold. No network and no Redis."""
