"""Whether a newly trained model goes live."""
