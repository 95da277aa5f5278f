"""Feedback and hints for the exercises.

The modules named after lessons hold the answers, so read them only when you have finished.
"""

from course_lib.checks.tutor import EXERCISES, check, data_for, hint

__all__ = ["EXERCISES", "check", "data_for", "hint"]
