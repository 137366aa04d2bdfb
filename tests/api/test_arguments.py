import pytest

import neuroevo
from tests.support import small


def test_an_unknown_key_is_not_blamed_on_an_argument():
    with pytest.raises(neuroevo.InputError, match=r"^the config: sede: unknown key"):
        neuroevo.run(small(sede=1), workers=1)
