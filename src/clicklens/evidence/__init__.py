"""What an order wins: measured against a control group, or forecast from logged pages."""
