@"%~dp0python\python.exe" -I -B "%~dp0python\entry.py" %*
