"""The Flask app: the webhook, the manager's page and monitoring."""
