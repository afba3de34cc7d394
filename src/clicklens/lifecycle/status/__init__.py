"""What `status` and the front page show."""
