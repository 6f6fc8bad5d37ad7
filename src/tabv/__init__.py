"""Autonomy stack for a quadrotor with two passive wheels."""
