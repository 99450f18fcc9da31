"""Running the service: what admins set and see."""
