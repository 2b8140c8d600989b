"""The change times of files on Windows, where `os.stat` reports the creation time instead."""

import ctypes
import struct
import sys
from pathlib import Path

# FILE_FULL_DIR_INFO, up to FileName: NextEntryOffset, ChangeTime and FileNameLength.
_ENTRY_HEADER = struct.Struct("<I28xq20xI4x")
_FILE_FULL_DIRECTORY_INFO = 14
_FILE_LIST_DIRECTORY = 1
_FILE_SHARE_ALL = 7
_FILE_FLAG_BACKUP_SEMANTICS = 0x02000000
_BUFFER_BYTES = 2**16

if sys.platform == "win32":
    import _winapi

    def read_change_times(directory: Path) -> dict[str, int]:
        """Return the ChangeTime of each name in `directory`, without opening any of its files."""
        handle = _winapi.CreateFile(
            str(directory),
            _FILE_LIST_DIRECTORY,
            _FILE_SHARE_ALL,
            _winapi.NULL,
            _winapi.OPEN_EXISTING,
            _FILE_FLAG_BACKUP_SEMANTICS,
            _winapi.NULL,
        )
        buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
        change_times = {}
        try:
            while ctypes.windll.kernel32.GetFileInformationByHandleEx(
                ctypes.c_void_p(handle), _FILE_FULL_DIRECTORY_INFO, buffer, _BUFFER_BYTES
            ):
                offset, entry_size = 0, -1
                while entry_size:
                    entry_size, change_time, name_size = _ENTRY_HEADER.unpack_from(buffer, offset)
                    name_address = ctypes.addressof(buffer) + offset + _ENTRY_HEADER.size
                    change_times[ctypes.wstring_at(name_address, name_size // 2)] = change_time
                    offset += entry_size
        finally:
            _winapi.CloseHandle(handle)
        return change_times

else:

    def read_change_times(directory: Path) -> dict[str, int]:
        """Return no entries: here `st_ctime_ns` is the change time."""
        return {}
