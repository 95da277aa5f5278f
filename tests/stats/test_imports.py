import subprocess
import sys


def test_the_mathematics_loads_no_drawing_library():
    code = "import sys, course_lib.stats, course_lib.datasets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "course_lib.stats" in loaded
    assert not {"matplotlib", "ipywidgets"} & set(loaded)
