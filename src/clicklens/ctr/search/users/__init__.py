"""What each user did before, and how that moves the chances of the ads before them."""
