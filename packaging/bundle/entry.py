"""The script that the bundle's launchers run."""

import os

from platformdirs import user_cache_path

from tmviewer.cli.main import main

if __name__ == "__main__":
    # numba compiles for the host CPU, and the bundle's directory may be read-only or shared.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("tmviewer") / "kernels"))
    main()
