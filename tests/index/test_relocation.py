import shutil

import pytest

from tests.support import marks
from tmviewer.index.collection import Collection
from tmviewer.index.relocation import find_previous_directory, relocate_workspace
from tmviewer.runtime.errors import UserError


@pytest.fixture
def moved_directory(collection_directory):
    with Collection.open(collection_directory) as collection:
        collection.work.store_image(b"work")
    return collection_directory.rename(collection_directory.with_name("moved"))


def has_original_data(directory):
    with Collection.open(directory) as collection:
        return bool(
            collection.work.load_image(marks.compute_sha256(b"work"))
            and len(collection.get_catalogue())
        )


def test_moved_directory_is_detected_and_workspace_relocated(collection_directory, moved_directory):
    assert find_previous_directory(moved_directory) == collection_directory
    relocate_workspace(collection_directory, moved_directory)
    assert has_original_data(moved_directory)
    assert find_previous_directory(moved_directory.rename(collection_directory)) == moved_directory


def test_copy_or_same_file_names_are_not_detected_as_move(
    collection_directory, moved_directory, tmp_path
):
    others = marks.write_files(
        tmp_path / "others", dict.fromkeys(marks.build_small_collection(), b"other")
    )
    assert find_previous_directory(others) is None
    shutil.copytree(moved_directory, collection_directory)
    assert find_previous_directory(moved_directory) is None


def test_empty_target_workspace_is_replaced(collection_directory, moved_directory):
    assert not has_original_data(moved_directory)
    relocate_workspace(collection_directory, moved_directory)
    assert has_original_data(moved_directory)


def test_target_workspace_with_user_data_is_not_replaced(collection_directory, moved_directory):
    with Collection.open(moved_directory) as collection:
        collection.work.store_image(b"newer work")
    with pytest.raises(UserError, match="already has work"):
        relocate_workspace(collection_directory, moved_directory)
    assert has_original_data(collection_directory)
