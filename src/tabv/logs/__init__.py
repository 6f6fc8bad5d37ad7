"""Flight records and reports."""
