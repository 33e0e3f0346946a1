"""The opt-ins: what a manager may ask us to add to a project, and how each is taken back."""
