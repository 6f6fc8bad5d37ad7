"""What the learned stack is compared with: a cascaded PID, an NMPC and a rule-based selector."""
