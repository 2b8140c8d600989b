import subprocess
import sys


def test_self_test_passes_and_leaves_no_workspace(user_home):
    result = subprocess.run([sys.executable, "-m", "tmviewer", "--self-test"], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout.endswith(b"The self-test passed.\n")
    assert not list(user_home.rglob("*.sqlite"))
