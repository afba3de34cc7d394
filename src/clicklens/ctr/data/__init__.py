"""What a model learns from: jobs, their views and clicks, and the window that joins them."""
