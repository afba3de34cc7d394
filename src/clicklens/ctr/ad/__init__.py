"""The ad model: the click rate of an ad from its text and record, whatever the search."""
