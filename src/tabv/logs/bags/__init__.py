"""Bags: recording them, reading them, replaying them and reporting on them."""
