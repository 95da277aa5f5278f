"""The library behind the regression course.

stats        the mathematics
datasets     the packaged data, and a reader for your own
plots        figures in the course's style
activities   the live pictures
checks       feedback and hints for the exercises
teaching     the `course` command
"""
