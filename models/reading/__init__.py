"""What a user follows and reads. Every function is confined to one user."""
