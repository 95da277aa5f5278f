from course_lib.teaching.cli import main

main()
