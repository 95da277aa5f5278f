"""The workbench of lesson 7. It writes the code for your choices, and shows what that code does."""

from course_lib.activities.own_data.workbench import Workbench

__all__ = ["Workbench"]
