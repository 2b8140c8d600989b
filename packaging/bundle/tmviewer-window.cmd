@start "" "%~dp0python\pythonw.exe" -I -B "%~dp0python\entry.py" %*
