"""From the stored rows that count to each day's views and clicks, and what is known of the days."""
