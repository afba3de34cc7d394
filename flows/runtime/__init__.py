"""What the flows share: launching, workers, notifications and the schedule."""
