"""Estimates to checks to a Decision."""
