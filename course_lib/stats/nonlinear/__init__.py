"""Nonlinear least squares. Start reading at solver.py."""
