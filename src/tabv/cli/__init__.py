"""The tabv command."""
