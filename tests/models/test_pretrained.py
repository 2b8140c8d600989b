from tmviewer.decomposition.ocr.model_files import PP_OCR
from tmviewer.models.pretrained import find_model, is_model_downloaded


def test_ocr_option_downloads_the_model_once(model_hub, collection_directory, run_cli):
    assert run_cli("index", collection_directory).exit_code == 0
    assert not model_hub.downloaded_paths
    for _ in range(2):
        assert run_cli("index", collection_directory, "--ocr", "--no-refresh").exit_code == 0
    assert sorted(model_hub.downloaded_paths) == sorted(model_hub.files)


def test_damaged_download_is_replaced(model_hub, collection_directory, run_cli):
    run_cli("index", collection_directory, "--ocr", "--no-refresh")
    find_model(PP_OCR)["det/inference.onnx"].write_bytes(b"damaged")
    assert not is_model_downloaded(PP_OCR)
    run_cli("index", collection_directory, "--ocr", "--no-refresh")
    assert is_model_downloaded(PP_OCR)
    assert len(model_hub.downloaded_paths) == 4


def test_file_with_another_hash_is_refused(model_hub, collection_directory, run_cli):
    model_hub.files[next(iter(model_hub.files))] = b"another file"
    result = run_cli("index", collection_directory, "--ocr")
    assert result.exit_code == 1
    assert "has the wrong SHA-256" in result.stderr
    assert not is_model_downloaded(PP_OCR)


def test_refusing_server_gives_one_line(model_hub, collection_directory, run_cli):
    model_hub.files.clear()
    (line,) = run_cli("index", collection_directory, "--ocr").stderr.splitlines()
    assert "PP-OCRv6 small could not be downloaded" in line
