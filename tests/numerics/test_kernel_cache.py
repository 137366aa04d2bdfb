from neuroevo.numerics.kernel_cache import source_stamp


def test_editing_any_kernel_invalidates_the_cache(tmp_path):
    file = tmp_path / "maths.py"
    file.write_text("before")
    before = source_stamp.__wrapped__(tmp_path)
    file.write_text("after")
    assert source_stamp.__wrapped__(tmp_path) != before
