import pytest

from neuroevo.numerics.registers import registers_of


@pytest.mark.parametrize(
    ("triple", "features", "rows"),
    [
        ("x86_64-unknown-linux-gnu", "+avx,+avx2,+avx512f", 32),
        ("x86_64-pc-windows-msvc", "+avx,+avx2,-avx512f", 8),
        ("x86_64-unknown-linux-gnu", "-avx,+sse2", 4),
        ("arm64-apple-darwin23.0.0", "", 8),
        ("aarch64-unknown-linux-gnu", "-sve", 8),
    ],
)
def test_how_many_rows_each_processor_holds(triple, features, rows):
    assert registers_of(triple, features).rows == rows
